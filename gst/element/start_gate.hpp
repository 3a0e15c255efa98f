// CUDA can take a second to start. An application that links a branch to a playing tee, and then
// starts it, counts on that being over before the next frame comes.
#pragma once

#include <gst/base/gstbasetransform.h>

namespace cudagray {

// Makes a stream that is already flowing wait for each of this element's starts.
void hold_stream_during_start(GstBaseTransform* self);

}  // namespace cudagray
