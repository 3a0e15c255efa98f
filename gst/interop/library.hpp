// GStreamer's CUDA library, whose 1.22 release has no umbrella header.
#pragma once

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

#include "interop/interop.hpp"

namespace cudagray {

inline GstCudaContext* gst_context_of(const Context& context) {
  return static_cast<GstCudaContext*>(context.owner.get());
}

// Takes a reference of its own.
Context shared_context(GstCudaContext* context);

}  // namespace cudagray
