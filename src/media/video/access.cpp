#include "media/video/access.hpp"

#include <unistd.h>

#include <algorithm>

namespace cudagray {

namespace fs = std::filesystem;

// A bundled TLS library knows only where the machine that built it kept its certificates.
static const char* trusted_certificates() {
  constexpr const char* kBundles[] = {
      "/etc/ssl/certs/ca-certificates.crt",                 // Debian
      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
      "/etc/ssl/ca-bundle.pem"};                            // SUSE
  if (const char* chosen = std::getenv("SSL_CERT_FILE")) {
    return chosen;
  }
  const auto* found =
      std::ranges::find_if(kBundles, [](const char* file) { return access(file, R_OK) == 0; });
  return found != std::end(kBundles) ? *found : nullptr;
}

AVIOInterruptCB interrupt_at(Watchdog& watchdog) {
  return {[](void* self) { return int{static_cast<Watchdog*>(self)->has_expired()}; }, &watchdog};
}

int open_url(AVIOContext*& opened, const std::string& url, const Scheme& scheme, Watchdog& watchdog,
             const AVDictionary* options) {
  AvOptions all;
  av_dict_copy(all.get(), options, 0);
  all.set("protocol_whitelist", scheme.protocols);
  all.set("tls_verify", "1");
  all.set("headers", "Accept-Encoding: identity\r\n");
  all.set("ca_file", trusted_certificates());
  const AVIOInterruptCB interrupt = interrupt_at(watchdog);
  return avio_open2(&opened, url.c_str(), AVIO_FLAG_READ, &interrupt, all.get());
}

void fail_to_connect(int status, const std::string& cause) {
  // A name that cannot be resolved gives EIO, and a server that hangs up gives the end of a file.
  constexpr int kOutages[] = {
      AVERROR(ECONNREFUSED), AVERROR(ECONNRESET),  AVERROR(ETIMEDOUT),
      AVERROR(EHOSTUNREACH), AVERROR(ENETUNREACH), AVERROR(EPIPE),
      AVERROR(EIO),          AVERROR_EOF,          AVERROR_HTTP_SERVER_ERROR};
  if (status == AVERROR_HTTP_UNAUTHORIZED || status == AVERROR_HTTP_FORBIDDEN) {
    throw Refusal(cause);
  }
  if (std::ranges::count(kOutages, status) > 0 && cause.find("certificate") == cause.npos) {
    throw Outage(cause);
  }
  throw Failure(cause);
}

bool may_be_playlist(const Input& input) {
  return input.kind == Input::Kind::kUrl ||
         (input.kind == Input::Kind::kFile && av_match_ext(input.name.c_str(), "m3u8,m3u") != 0);
}

int open_named_in(const Input& input, AVIOContext*& opened, const std::string& name,
                  Watchdog& watchdog, const AVDictionary* options) {
  if (input.kind == Input::Kind::kUrl) {
    return open_url(opened, name, input.scheme, watchdog, options);
  }
  std::error_code error;
  const fs::path playlist = fs::canonical(input.path, error);
  const fs::path folder = playlist.parent_path();
  const std::string cipher = name.starts_with("crypto:") ? "crypto:" : "";  // For an AES-128 part.
  const fs::path file =
      name == kPlaylistName ? playlist : fs::canonical(folder / name.substr(cipher.size()), error);
  const bool is_inside = std::ranges::mismatch(folder, file).in1 == folder.end();
  if (!may_be_playlist(input) || error || !is_inside || !fs::is_regular_file(file, error)) {
    return AVERROR(error ? error.value() : EACCES);
  }
  return open_url(opened, cipher + "file:" + file.string(), {"file", "file,crypto"}, watchdog,
                  options);
}

}  // namespace cudagray
