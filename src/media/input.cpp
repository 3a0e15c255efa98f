#include "media/input.hpp"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>

#include <algorithm>

#include "media/errors.hpp"

namespace cudagray {
namespace {

constexpr char kRtspProtocols[] = "tcp,udp,rtp";

// rtsps is not here, as FFmpeg 7 cannot check its certificate.
constexpr Scheme kSchemes[] = {
    {"http", "http,https,tcp,tls,httpproxy,crypto"},
    {"https", "https,tcp,tls,httpproxy,crypto"},
    {"rtsp", kRtspProtocols, "rtsp"},
    {"rtspt", kRtspProtocols, "rtsp", "tcp"},
    {"rtspu", kRtspProtocols, "rtsp", "udp"},
    {"rtp", "rtp,udp", "rtp"},
    {"rtmp", "rtmp,tcp"},
    {"srt", "srt"},
    {"tcp", "tcp"},
    {"udp", "udp"},
    {"ftp", "ftp,tcp"},
};

Input open_url(const std::string& scheme, const std::string& rest) {
  if (scheme == "file") {
    g_autofree gchar* path = g_filename_from_uri((scheme + rest).c_str(), nullptr, nullptr);
    if (path == nullptr) {
      throw OpenFailure("a file's URI needs an absolute path, with # and % escaped");
    }
    return Input::open(path);
  }
  if (scheme == "v4l2") {
    return Input::open(rest == "://" ? "/dev/video0" : rest.substr(3));
  }
  const Scheme* row = std::ranges::find(kSchemes, scheme, &Scheme::name);
  if (row == std::end(kSchemes)) {
    throw OpenFailure(scheme, " is not a supported scheme; in Python, pipeline= reads GStreamer's");
  }
  return {Input::Kind::kUrl, (row->demuxer != nullptr ? row->demuxer : scheme) + rest, Descriptor(),
          *row};
}

Stamp stamp_in(const struct stat& status) {
  return {status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

}  // namespace

Stamp stamp_of(const std::filesystem::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? stamp_in(status) : throw OpenFailure(errno);
}

Input Input::of(std::shared_ptr<const std::string> contents) {
  return {.name = "", .file = Descriptor(), .contents = std::move(contents)};
}

Input Input::open(const std::string& name, const std::filesystem::path& base) {
  const std::filesystem::path path = name.empty() ? "" : base / name;
  const bool is_stdin = name == "-";
  const std::size_t colon = name.find("://");
  g_autofree gchar* scheme = g_uri_parse_scheme(name.c_str());
  if (scheme != nullptr && std::string_view(scheme).size() == colon &&
      access(path.c_str(), F_OK) != 0) {
    return open_url(scheme, name.substr(colon));
  }
  // Without O_NONBLOCK, a named pipe would wait here for its writer, with no time limit.
  Descriptor file(is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) {
    throw OpenFailure(errno);
  }
  if (S_ISDIR(status.st_mode)) {
    throw OpenFailure(EISDIR);
  }
  if (isatty(file.get())) {
    throw OpenFailure("it is a terminal");
  }
  if (S_ISCHR(status.st_mode) && !is_stdin) {
    return {Kind::kCamera, name, Descriptor(), {"", "", "v4l2"}};
  }
  const bool whole = S_ISREG(status.st_mode) && lseek(file.get(), 0, SEEK_CUR) == 0;
  std::error_code ignored;  // Only a playlist needs its path.
  return {.kind = whole ? Kind::kFile : Kind::kPipe,
          .name = name,
          .file = std::move(file),
          .path = std::filesystem::absolute(path, ignored),
          .stamp = stamp_in(status)};
}

}  // namespace cudagray
