// The elements' base class, which does all the work, and the thin types over it.
#pragma once

#include <gst/base/gstbasetransform.h>

namespace cudagray {
struct State;

// A null `plugin` registers them for a program that links them itself.
gboolean register_elements(GstPlugin* plugin);
}  // namespace cudagray

// Not a GstVideoFilter, which pushes unwritten output when a frame cannot be mapped.
struct GstCudaGrayFilter {
  GstBaseTransform parent;
  cudagray::State* state;
};
using GstCudaGrayFilterClass = GstBaseTransformClass;

GType gst_cuda_gray_filter_get_type();
