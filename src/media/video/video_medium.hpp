#pragma once

#include "media/byte_stream.hpp"
#include "media/medium.hpp"

namespace cudagray {

// `bytes` is null for a format that makes its own connections.
std::unique_ptr<Medium> open_video(const Input& input, std::unique_ptr<ByteStream> bytes,
                                   const AVInputFormat& format, Reading& reading);

}  // namespace cudagray
