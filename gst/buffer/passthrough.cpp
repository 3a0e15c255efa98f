#include "buffer/passthrough.hpp"

#include "buffer/layout.hpp"

namespace cudagray {

Ref<GstBuffer> as_it_lies(GstBuffer* input, const FrameFormat& format, bool takes_video_meta) {
  const PlaneLayout plane = find_picture(input, format, GST_PAD_SINK, nullptr).planes[0];
  const GstVideoInfo& info = format.info;
  const GstVideoMeta* meta = gst_buffer_get_video_meta(input);
  const bool is_larger =
      meta != nullptr && (gint64{meta->width} != info.width || gint64{meta->height} != info.height);
  // Few elements can read bottom-up rows, though they take the meta.
  if (is_larger || applied_crop(input, format) || plane.stride < 0) {
    return nullptr;
  }
  const gsize size = gst_buffer_get_size(input);
  const bool is_default = plane.top_row == 0 && size == info.size &&
                          (plane.stride == info.stride[0] || format.height == 1);
  if (is_default || (takes_video_meta && meta != nullptr)) {
    return Ref<GstBuffer>(gst_buffer_ref(input));
  }
  if (!takes_video_meta || size != format.bytes()) {
    return nullptr;
  }
  Ref<GstBuffer> tight(gst_buffer_copy(input));
  gsize offsets[GST_VIDEO_MAX_PLANES] = {};
  gint strides[GST_VIDEO_MAX_PLANES] = {static_cast<gint>(plane.stride)};
  gst_buffer_add_video_meta_full(tight.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                 GST_VIDEO_INFO_FORMAT(&info), info.width, info.height, 1, offsets,
                                 strides);
  return tight;
}

}  // namespace cudagray
