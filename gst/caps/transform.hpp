// The rules of negotiation, as pure functions.
#pragma once

#include "util/refs.hpp"

namespace cudagray {

// All that a pad can carry of the caps `narrowed_to`: system memory, then CUDAMemory. In each,
// frames and then single fields. `opposite_caps` counts on that order.
Ref<GstCaps> template_caps(GstPadDirection direction, const char* narrowed_to,
                           bool with_cuda_memory);

// What the opposite pad can carry while this one carries `caps`, given the two pads' templates.
// System memory comes first whatever the filter's order, so that a neighbour which can do either
// keeps to system memory.
Ref<GstCaps> opposite_caps(GstCaps* near_template, GstCaps* far_template, GstCaps* caps,
                           GstCaps* filter, bool with_cuda_memory);

// Fixed caps from `ours`: the first of them that are `accepted`, or else the very first. They have
// every field that `accepted` names, as most sinks refuse caps that leave one out.
Ref<GstCaps> choose_caps(GstCaps* ours, GstCaps* accepted);

}  // namespace cudagray
