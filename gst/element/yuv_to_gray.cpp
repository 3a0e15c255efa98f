#include "element/yuv_to_gray.hpp"

#include "element/filter.hpp"

struct GstCudaYuvToGray {
  GstCudaGrayFilter parent;
};

struct GstCudaYuvToGrayClass {
  GstCudaGrayFilterClass parent;
};

G_DEFINE_TYPE(GstCudaYuvToGray, gst_cuda_yuv_to_gray, GST_TYPE_CUDA_GRAY_FILTER)

namespace cudagray {
namespace {

// GStreamer's CUDA allocator knows neither NV16 nor YVYU.
Formats yuv_formats = {
    GST_STATIC_CAPS(GST_VIDEO_CAPS_MAKE(
        "{ NV12, NV21, NV16, I420, YV12, Y42B, Y444, YUY2, UYVY, YVYU, P010_10LE }")),
    GST_STATIC_CAPS(
        GST_VIDEO_CAPS_MAKE("{ NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, P010_10LE }"))};

Formula formula_for(GstBaseTransform* /*self*/, const GstVideoInfo& input) {
  const GstVideoFormatInfo& format = *input.finfo;
  constexpr int kY = GST_VIDEO_COMP_Y;
  return levels_for(
      input.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ? Range::kFull : Range::kLimited,
      {static_cast<int>(format.depth[kY]),
       static_cast<int>(8 * format.poffset[kY] + format.shift[kY])});
}

}  // namespace
}  // namespace cudagray

static void gst_cuda_yuv_to_gray_class_init(GstCudaYuvToGrayClass* klass) {
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "CUDA YUV to grey converter", "Filter/Converter/Video/Hardware",
      "Converts YUV video's luma to full-range GRAY8 on an NVIDIA GPU, or on the CPU without one",
      "The gst-cuda-gray authors");
  cudagray::add_pad_templates(&klass->parent, cudagray::yuv_formats);
  klass->parent.formula_for = cudagray::formula_for;
}

static void gst_cuda_yuv_to_gray_init(GstCudaYuvToGray* /*self*/) {}
