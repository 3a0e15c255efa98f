// Which sizes scaling can give, and the choice of one.
#pragma once

#include "util/refs.hpp"

namespace cudagray {

// Each structure of `caps`, which are of the pad on that `side`, and after it the other sizes that
// the opposite pad can then have.
Ref<GstCaps> with_other_sizes(const GstCaps* caps, GstPadDirection side);

struct Sized {
  Ref<GstCaps> caps;
  double change;  // 0 for the input's area, more for another, and infinite if it is stretched.
};

// The first of `caps`, with a fixed size and pixel aspect ratio. A side that is free keeps the
// `input`'s shape, and so do borders.
Sized with_one_size(const GstCaps* caps, const GstStructure* input, bool adds_borders);

// Whether all of `caps` have one and the same size.
bool has_one_size(const GstCaps* caps);

}  // namespace cudagray
