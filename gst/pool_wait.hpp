// Where downstream limits the output pool and holds all its frames, the streaming thread waits for
// one. The base class never wakes it, so a seek or a stop would wait for ever too.
#pragma once

#include <gst/base/gstbasetransform.h>

namespace cudagray {

// Takes a frame from the output pool. GST_FLOW_FLUSHING means a flush, a stop or an inactive pool.
GstFlowReturn wait_for_frame(GstBaseTransform* self, GstBuffer** frame);

}  // namespace cudagray
