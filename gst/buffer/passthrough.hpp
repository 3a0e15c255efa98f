#pragma once

#include "caps/frame_format.hpp"
#include "util/refs.hpp"

namespace cudagray {

// A buffer over the memory of this grey input, in which downstream will find the same picture, or
// null if it would need a copy. That is the input itself, unless it lacks a meta. Throws as
// find_picture does.
Ref<GstBuffer> as_it_lies(GstBuffer* input, const FrameFormat& format, bool takes_video_meta);

}  // namespace cudagray
