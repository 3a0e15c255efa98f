// The cudargbtogray element.
#pragma once

#include <gst/gst.h>

GType gst_cuda_rgb_to_gray_get_type();
#define GST_TYPE_CUDA_RGB_TO_GRAY (gst_cuda_rgb_to_gray_get_type())
