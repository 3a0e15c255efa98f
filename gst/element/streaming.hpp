// A frame's way through an element, from the sink pad to the converter and out.
#pragma once

#include <gst/base/gstbasetransform.h>

namespace cudagray {

void install_streaming(GstBaseTransformClass* klass);

}  // namespace cudagray
