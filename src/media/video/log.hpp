// FFmpeg's log, which alone tells the cause of most errors, and of much damage.
#pragma once

#include <string>

#include "media/video/ffmpeg.hpp"

namespace cudagray {

// From now on the whole log goes to standard error, with URLs' secrets hidden.
void show_log();

// For that log, of what the reader itself does.
void log_step(const std::string& text);

// Collects what is logged on this thread for as long as it lives.
class LogCapture {
 public:
  LogCapture();
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture();

  // Why a call returned this status.
  [[nodiscard]] std::string cause_of(int status) const;

  // Each is the first of its kind, or empty. The log's callback writes them.
  mutable std::string error;
  mutable std::string warning;
  mutable std::string loss;   // What a demuxer has said of packets that it could not give.
  mutable std::string skip;   // And of bytes that it has stepped over.
  mutable std::string claim;  // The size of a picture that is refused, as in "50000x50000".
  mutable std::optional<int> corrupt_track;  // A parser may not pass a packet's flag on.

 private:
  const LogCapture* outer_;
};

// Gets the messages of a decoder, on whichever of its threads they arise.
class DecoderListener {
 public:
  virtual void hear(int level, const std::string& text) = 0;

  // For the packets that are sent from now on: each thread has a copy of the context.
  void listen_to(AVCodecContext& decoder);

 protected:
  ~DecoderListener() = default;
};

}  // namespace cudagray
