// What a viewer does to a frame before it is converted, in every format of the core.
#pragma once

#include "media/source.hpp"

namespace cudagray {

// The frame laid over white and deinterlaced, as far as it needs either, in `memory`. A decoder
// still reads the frames that it gives, so they cannot be changed in place.
InputImage deinterlace_and_flatten(const DecodedFrame& frame, Range range,
                                   std::vector<std::uint8_t>& memory);

}  // namespace cudagray
