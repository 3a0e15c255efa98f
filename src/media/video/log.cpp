#include "media/video/log.hpp"

#include <atomic>
#include <iostream>
#include <utility>

#include "media/redact.hpp"
#include "media/video/messages.hpp"

namespace cudagray {
namespace {

std::atomic<bool> is_shown = false;
thread_local const LogCapture* capture = nullptr;

// Other libraries' decoders log here too, and their `opaque` is not ours. So ours have this address
// in a field that decoding does not use.
char our_decoder;

DecoderListener* listener_of(void* context, const AVClass* type) {
  const auto* codec = static_cast<AVCodecContext*>(context);
  return codec != nullptr && type == avcodec_get_class() && codec->stats_in == &our_decoder
             ? static_cast<DecoderListener*>(codec->opaque)
             : nullptr;
}

void keep_first(std::string& kept, const std::string& text) {
  if (kept.empty()) {
    kept = text;
  }
}

void take_message(void* context, int level, const char* format, va_list arguments) try {
  level &= 0xff;  // The rest is a colour.
  const AVClass* type = context != nullptr ? *static_cast<const AVClass**>(context) : nullptr;
  DecoderListener* listener = listener_of(context, type);
  const bool shows = is_shown && level <= AV_LOG_VERBOSE;
  const bool is_asked_for =
      listener != nullptr && static_cast<AVCodecContext*>(context)->debug != 0;
  const bool is_from_demuxer = type == avformat_get_class() || type == nullptr;  // Or its I/O.
  const bool is_of_skip = is_from_demuxer && holds_any(format, kNotesOfSkipping);
  const bool is_of_loss =
      is_from_demuxer && (level <= AV_LOG_ERROR ? !holds_any(format, kHarmlessErrors)
                                                : holds_any(format, kWarningsOfLoss));
  if (level > AV_LOG_WARNING && !shows && !is_asked_for && !is_of_loss && !is_of_skip) {
    return;
  }
  char line[8192];  // Holds any URL whole. A cut one could show a part of its password.
  std::vsnprintf(line, sizeof line, format, arguments);
  std::string text(line);
  text.erase(text.find_last_not_of("\n.! ") + 1);
  if (shows && !text.empty()) {
    const std::string name = type != nullptr ? type->item_name(context) : "FFmpeg";
    std::cerr << "[" + name + "] " + redact(text) + "\n";
  }
  if (listener != nullptr) {
    listener->hear(level, text);
  }
  if (capture == nullptr) {
    return;
  }
  if (level <= AV_LOG_WARNING) {
    keep_first(level <= AV_LOG_ERROR ? capture->error : capture->warning, text);
  }
  if (is_of_loss) {
    keep_first(capture->loss, text);
  }
  if (is_of_skip) {
    keep_first(capture->skip, text);
  }
  if (constexpr std::string_view kClaim = "Picture size "; text.starts_with(kClaim)) {
    keep_first(capture->claim, text.substr(kClaim.size(), text.find(" is") - kClaim.size()));
  }
  if (constexpr std::string_view kCorrupt = "Packet corrupt (stream = ";
      text.starts_with(kCorrupt)) {
    capture->corrupt_track = int(std::strtol(&text[kCorrupt.size()], nullptr, 10));
  }
} catch (const std::bad_alloc&) {
  return;  // No exception may pass through FFmpeg, which is about to run out of memory too.
}

}  // namespace

void show_log() { is_shown = true; }

void log_step(const std::string& text) {
  if (is_shown) {
    std::cerr << "[cudagray] " + text + "\n";
  }
}

// Again and again, as the process has one callback, and gst-libav takes it when it is loaded.
LogCapture::LogCapture() : outer_(std::exchange(capture, this)) {
  av_log_set_callback(take_message);
}

LogCapture::~LogCapture() { capture = outer_; }

std::string LogCapture::cause_of(int status) const {
  if (!claim.empty()) {
    return "its header claims " + claim + " pixels, but FFmpeg takes from 1 to about 268 million";
  }
  if (status == AVERROR_PATCHWELCOME && error.empty()) {
    return "this FFmpeg lacks a feature that it needs";
  }
  char text[AV_ERROR_MAX_STRING_SIZE] = "";
  av_strerror(status, text, sizeof text);
  return !error.empty() ? error : warning.starts_with("HTTP error") ? warning : text;
}

void DecoderListener::listen_to(AVCodecContext& decoder) {
  decoder.stats_in = &our_decoder;
  decoder.opaque = this;
}

}  // namespace cudagray
