// Which of FFmpeg's demuxers an input needs.
#pragma once

#include "media/byte_stream.hpp"

namespace cudagray {

struct Probe {
  const AVInputFormat* format;  // Null if there is not even a guess.
  bool is_sure;
  bool is_picture;
};

// By the bytes alone, so that a pipe is read as its file is. It waits for no more than it needs.
Probe probe_format(ByteStream& bytes);

const AVInputFormat& demuxer_named(const char* name);

}  // namespace cudagray
