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
// `input`'s shape.
Sized with_one_size(const GstCaps* caps, const GstStructure* input);

}  // namespace cudagray
