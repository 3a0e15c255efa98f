// Where downstream limits the output pool and holds all its frames, the streaming thread waits for
// one. The base class never wakes it, so a seek or a stop would wait for ever too.
#pragma once

#include <gst/base/gstbasetransform.h>

namespace cudagray {

// Call before the first wait on a pool, and wait only after GST_FLOW_OK.
GstFlowReturn activate_pool(GstBaseTransform* self);

// Call once the source pad has had the flush event.
void set_pool_flushing(GstBaseTransform* self, bool flushing);

// Call before the base class stops, which needs the streaming thread to have left.
void end_pool_waits(GstBaseTransform* self);

}  // namespace cudagray
