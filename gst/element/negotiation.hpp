// An element's answers about caps and pools, and the converter that follows from them.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "core/context.hpp"

namespace cudagray {

void install_negotiation(GstBaseTransformClass* klass);

// Moves the work and the output to the input's context, as a kernel reaches no other's memory.
// Throws a FormatError if that is on another GPU.
void move_to_context(GstBaseTransform* self, Context context);

// The base class skips set_caps for caps that equal the pads'. Ours differ from those if the last
// negotiation failed halfway, and the stream has gone back to its earlier caps.
GstFlowReturn confirm_caps(GstBaseTransform* self);

}  // namespace cudagray
