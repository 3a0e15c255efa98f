#pragma once

#include "media/byte_stream.hpp"
#include "media/source.hpp"

namespace cudagray {

// `bytes` is null for a format that makes its own connections. The others must outlive the source.
std::unique_ptr<Source> open_video(const Input& input, std::unique_ptr<ByteStream> bytes,
                                   const AVInputFormat& format, Reading& reading);

}  // namespace cudagray
