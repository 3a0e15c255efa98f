#pragma once

#include "util/refs.hpp"

namespace cudagray {

// Those of `ours` that the source pad's peer takes, less grey if it would only be made into YUV.
// A videoconvert does that with no change of range, and players then clip the levels.
Ref<GstCaps> caps_for_downstream(GstPad* pad, GstCaps* ours);

}  // namespace cudagray
