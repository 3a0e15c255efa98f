// Which of FFmpeg's demuxers an input needs.
#pragma once

#include "media/byte_stream.hpp"

namespace cudagray {

struct Probe {
  // If the format is that of a single picture.
  [[nodiscard]] AVCodecID still_codec() const;

  const AVInputFormat* format = nullptr;  // Null if there is not even a guess.
  bool is_sure = false;
};

// It waits for no more bytes than it needs.
Probe probe_format(ByteStream& bytes);

const AVInputFormat& demuxer_named(const char* name);

}  // namespace cudagray
