#pragma once

#include "util/refs.hpp"

namespace cudagray {

// A videoconvert takes grey, and makes YUV of it with no change of range, which players then clip.
// If `listed`, which is downstream's answer to a caps query with no filter, shows such a converter
// in front of something that takes YUV and no grey, this leaves only the YUV of `accepted`.
Ref<GstCaps> without_gray_for_a_converter(Ref<GstCaps> accepted, const GstCaps* listed);

}  // namespace cudagray
