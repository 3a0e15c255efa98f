// The rules of negotiation, as pure functions.
#pragma once

#include "caps/reshaping.hpp"

namespace cudagray {

// All that a pad can carry of the caps `narrowed_to`: system memory, then CUDAMemory. In each,
// frames and then single fields, and in each of those the groups of formats.
Ref<GstCaps> template_caps(GstPadDirection direction, const char* narrowed_to,
                           bool with_cuda_memory);

struct Abilities {
  bool cuda_memory;
  bool scaling;
  Reshaping reshaping;
};

// What the opposite pad can carry while this one carries `caps`, given the two pads' templates.
// They keep the far template's order whatever the filter's, so that a neighbour with a choice keeps
// to system memory, and to colour. Within each, the same size comes first.
Ref<GstCaps> opposite_caps(GstPadDirection direction, GstCaps* near_template, GstCaps* far_template,
                           GstCaps* caps, GstCaps* filter, Abilities abilities);

// Fixed output caps for `input`, from `ours`: the best of them that are `accepted`, or else the
// very first. To keep the size, or else the shape, counts for more than the format. They have every
// field that `accepted` names, as most sinks refuse caps that leave one out.
Ref<GstCaps> choose_caps(GstCaps* input, GstCaps* ours, GstCaps* accepted,
                         const Reshaping& reshaping);

// Whether a pad with these caps takes CUDAMemory, and no other memory.
bool is_only_cuda_memory(const GstCaps* caps);

}  // namespace cudagray
