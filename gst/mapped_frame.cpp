#include "mapped_frame.hpp"

#include <sstream>
#include <utility>

#include "caps.hpp"

namespace cudagray {
namespace {

struct Rows {
  gsize offset;
  gint stride;
};

template <typename... Parts>
[[noreturn]] void refuse(Parts... parts) {
  std::ostringstream text;
  (text << ... << parts);
  throw BadFrameError(text.str());
}

const char* name_of(GstVideoFormat format) {
  const char* name = gst_video_format_to_string(format);
  return name != nullptr ? name : "unknown";
}

Rows checked_rows(GstBuffer* buffer, const GstVideoInfo& info, const char* side) {
  const FrameShape shape = shape_of(info);
  const GstVideoFormat format = GST_VIDEO_INFO_FORMAT(&info);

  Rows rows{info.offset[0], info.stride[0]};
  if (const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer)) {
    if (meta->format != format || std::cmp_less(meta->width, shape.width) ||
        std::cmp_less(meta->height, shape.height)) {
      refuse("the caps say ", shape.width, "x", shape.height, " ", name_of(format), ", but the ",
             side, " buffer's video meta says ", meta->width, "x", meta->height, " ",
             name_of(meta->format));
    }
    rows = {meta->offset[0], meta->stride[0]};
  }

  if (std::cmp_less(rows.stride, shape.row_bytes())) {
    refuse("a row of ", shape.width, " ", name_of(format), " pixels needs a stride of at least ",
           shape.row_bytes(), ", but the ", side, " buffer's is ", rows.stride);
  }
  // The last row needs no padding. Both factors are below 2^31, so this cannot overflow.
  const guint64 span = static_cast<guint64>(rows.stride) * (shape.height - 1) + shape.row_bytes();
  const gsize size = gst_buffer_get_size(buffer);
  if (rows.offset > size || span > size - rows.offset) {
    refuse("a ", shape.width, "x", shape.height, " ", name_of(format), " frame with stride ",
           rows.stride, " needs ", span, " bytes from offset ", rows.offset, ", but the ", side,
           " buffer has ", size, " bytes");
  }
  return rows;
}

}  // namespace

MappedFrame::MappedFrame(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags access)
    : buffer_(buffer) {
  const char* side = (access & GST_MAP_WRITE) != 0 ? "output" : "input";
  const Rows rows = checked_rows(buffer, info, side);
  if (!gst_buffer_map(buffer, &map_, access)) {
    refuse("the ", side, " buffer cannot be mapped");
  }
  plane_ = {map_.data + rows.offset, static_cast<std::size_t>(rows.stride)};
}

MappedFrame::~MappedFrame() { gst_buffer_unmap(buffer_, &map_); }

}  // namespace cudagray
