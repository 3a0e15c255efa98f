// The elements' base class. It does everything but name the input formats and the formula.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "caps/caps.hpp"
#include "pixel/formula.hpp"

namespace cudagray {
struct State;
}

// Not a GstVideoFilter, which pushes unwritten output when a frame cannot be mapped.
struct GstCudaGrayFilter {
  GstBaseTransform parent;
  cudagray::State* state;
};

struct GstCudaGrayFilterClass {
  GstBaseTransformClass parent;
  cudagray::Formats* input_formats;
  // Asked once for each frame, on the streaming thread.
  cudagray::Formula (*formula_for)(GstBaseTransform* self, const GstVideoInfo& input);
};

GType gst_cuda_gray_filter_get_type();
#define GST_TYPE_CUDA_GRAY_FILTER (gst_cuda_gray_filter_get_type())

namespace cudagray {

// GstBaseTransform's own virtual functions, to chain up to.
GstBaseTransformClass* base_class();

inline const GstCudaGrayFilterClass& class_of(GstBaseTransform* self) {
  return *reinterpret_cast<GstCudaGrayFilterClass*>(G_OBJECT_GET_CLASS(self));
}

// For a subclass's class_init. `input` must last as long as the class.
void add_pad_templates(GstCudaGrayFilterClass* klass, Formats& input);

}  // namespace cudagray
