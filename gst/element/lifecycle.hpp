// An element's start and stop, and the backend and CUDA context that it has between them.
#pragma once

#include <gst/base/gstbasetransform.h>

namespace cudagray {

void install_lifecycle(GstBaseTransformClass* klass);

}  // namespace cudagray
