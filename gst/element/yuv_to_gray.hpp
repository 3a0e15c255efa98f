// The cudayuvtogray element.
#pragma once

#include <gst/gst.h>

GType gst_cuda_yuv_to_gray_get_type();
#define GST_TYPE_CUDA_YUV_TO_GRAY (gst_cuda_yuv_to_gray_get_type())
