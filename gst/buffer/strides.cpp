#include "buffer/strides.hpp"

#include <utility>

namespace cudagray {

// The stride, above the default one, at which a frame has exactly `size` bytes. 0 if there is none.
static gsize wider_stride(const GstVideoInfo& info, gsize size) {
  if (size <= info.size || shape_of(info).height == 1) {
    return 0;
  }
  // A narrow frame shows how many strides all the planes take.
  const auto strides_in = [&](int height, bool tight) {
    GstVideoInfo narrow;
    gst_video_info_set_interlaced_format(&narrow, GST_VIDEO_INFO_FORMAT(&info), info.interlace_mode,
                                         16, height);
    return (tight ? tight_size(narrow) : narrow.size) / narrow.stride[0];
  };
  const gsize tight_rows = strides_in(info.height, true);
  // The planes packed, or their height rounded up as GStreamer or a decoder does, or the last row
  // unpadded.
  for (const auto& [bytes, rows] : {std::pair{size, tight_rows},
                                    {size, strides_in(info.height, false)},
                                    {size, strides_in(GST_ROUND_UP_16(info.height), true)},
                                    {size - shape_of(info).row_bytes(), tight_rows - 1}}) {
    if (bytes % rows == 0 && bytes / rows > static_cast<gsize>(info.stride[0])) {
      return bytes / rows;
    }
  }
  return 0;
}

// Aravis pads a row to 4 bytes, and GStreamer's own elements to 4 pixels.
static gsize aravis_stride(PlaneShape shape) { return round_up(shape.row_bytes(), 4); }

Placement tight_placement_of(const GstVideoInfo& info) {
  Placement placed{};
  gsize offset = 0;
  for (guint plane = 0; plane < std::min(GST_VIDEO_INFO_N_PLANES(&info), 3U); ++plane) {
    const PlaneShape shape = shape_of(info, static_cast<int>(plane));
    placed.offset[plane] = std::exchange(offset, offset + shape.bytes());
    placed.stride[plane] = static_cast<gint64>(shape.row_bytes());
  }
  return placed;
}

gint64 bayer_stride(PlaneShape shape, gsize size, bool from_driver) {
  const gsize usual = round_up(shape.width, 4) * shape.pixel_size;
  const gsize even_share = size % shape.height == 0 ? size / shape.height : 0;
  if (even_share == shape.row_bytes() ||
      (from_driver && even_share > shape.row_bytes() && even_share <= G_MAXINT)) {
    return static_cast<gint64>(even_share);
  }
  const bool holds_usual = size >= usual * (shape.height - 1) + shape.row_bytes();
  return static_cast<gint64>(
      holds_usual && even_share != aravis_stride(shape) ? usual : aravis_stride(shape));
}

gsize other_stride(const FrameFormat& format, gsize size) {
  const gsize wider = wider_stride(format.info, size);
  const gsize narrower = aravis_stride(format.shape());
  const bool sources_differ =
      format.is_bayer() && narrower != static_cast<gsize>(format.info.stride[0]);
  return wider == 0 && sources_differ ? narrower : wider;
}

}  // namespace cudagray
