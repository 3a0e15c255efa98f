#include "reader/input.hpp"

#include <fcntl.h>
#include <gst/gst.h>
#include <sys/stat.h>

#include "reader/errors.hpp"
#include "reader/packages.hpp"

namespace cudagray {
namespace {

Input open_uri(const std::string& uri) {
  const std::string scheme = take_text(gst_uri_get_protocol(uri.c_str()));
  if (scheme == "file") {
    const std::string path = take_text(g_filename_from_uri(uri.c_str(), nullptr, nullptr));
    if (path.empty()) {
      throw OpenFailure("a file's URI needs an absolute path, with # and % escaped");
    }
    return Input::open(path);
  }
  if (!gst_uri_protocol_is_supported(GST_URI_SRC, scheme.c_str())) {
    throw OpenFailure("no element reads ", scheme, "://", advice_for(scheme));
  }
  return {Input::Kind::kStream, Descriptor(), uri};
}

}  // namespace

Input Input::open(const std::string& name) {
  const bool is_stdin = name == "-";
  if (!is_stdin && access(name.c_str(), F_OK) != 0 && name.find("://") != std::string::npos &&
      gst_uri_is_valid(name.c_str())) {
    return open_uri(name);
  }
  // Without O_NONBLOCK, a named pipe would wait here for its writer, with no time limit.
  Descriptor file(is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : ::open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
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
    return {Kind::kCamera, Descriptor(), name};
  }
  const bool whole = S_ISREG(status.st_mode) && lseek(file.get(), 0, SEEK_CUR) == 0;
  return {whole ? Kind::kFile : Kind::kPipe, std::move(file), ""};
}

Input Input::temporary() {
  g_autofree gchar* path = nullptr;
  g_autoptr(GError) error = nullptr;
  Descriptor file(g_file_open_tmp(nullptr, &path, &error));
  if (!file) {
    throw Failure(error->message);
  }
  unlink(path);
  return {Kind::kFile, std::move(file), ""};
}

Input Input::by_its_own_uri() const {
  const std::string real = take_text(g_file_read_link(path().c_str(), nullptr));
  return {Kind::kStream, Descriptor(), take_text(gst_filename_to_uri(real.c_str(), nullptr))};
}

std::string Input::uri() const {
  switch (kind) {
    case Kind::kFile: return "file://" + path();
    case Kind::kPipe: return "fd://" + std::to_string(file.get());
    case Kind::kCamera: return "v4l2://";
    default: return name;
  }
}

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = write(file, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {  // Whoever made the pipe chose not to block.
      GPollFD room{file, G_IO_OUT, 0};
      g_poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace cudagray
