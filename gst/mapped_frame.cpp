#include "mapped_frame.hpp"

#include <sstream>
#include <utility>

#include "interop/interop.hpp"

namespace cudagray {
namespace {

// A frame as its caps, its memory or its meta describes it.
struct Rows {
  const char* source;
  GstVideoFormat format;
  gint64 width;
  gint64 height;
  gsize offset;
  gint stride;
};

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  throw BadFrameError(text.str());
}

const char* name_of(GstVideoFormat format) {
  const char* name = gst_video_format_to_string(format);
  return name != nullptr ? name : "unknown";
}

Rows rows_of(const char* source, const GstVideoInfo& info) {
  return {source,        GST_VIDEO_INFO_FORMAT(&info), info.width, info.height, info.offset[0],
          info.stride[0]};
}

Rows claimed_rows(GstBuffer* buffer, const FrameFormat& format, const char* side) {
  Rows rows = rows_of("caps", format.info);
  if (format.location == Location::kDevice) {
    const GstVideoInfo* layout = cuda_layout_of(buffer);
    if (layout == nullptr) {
      const guint count = gst_buffer_n_memory(buffer);
      refuse("the caps say CUDAMemory, which is one GstCudaMemory, but the ", side, " buffer has ",
             count == 1 ? gst_buffer_peek_memory(buffer, 0)->allocator->mem_type
                        : std::to_string(count) + " memories");
    }
    rows = rows_of("CUDA memory", *layout);
  }
  if (const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer)) {
    rows = {"video meta", meta->format,    meta->width,
            meta->height, meta->offset[0], meta->stride[0]};
  }
  return rows;
}

Rows checked_rows(GstBuffer* buffer, const FrameFormat& expected, const char* side) {
  const FrameShape shape = shape_of(expected.info);
  const GstVideoFormat format = GST_VIDEO_INFO_FORMAT(&expected.info);

  const Rows rows = claimed_rows(buffer, expected, side);
  if (rows.format != format || rows.width < shape.width || rows.height < shape.height) {
    refuse("the caps say ", shape.width, "x", shape.height, " ", name_of(format), ", but the ",
           side, " buffer's ", rows.source, " says ", rows.width, "x", rows.height, " ",
           name_of(rows.format));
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

MappedFrame::MappedFrame(GstBuffer* buffer, const FrameFormat& format, GstMapFlags access)
    : buffer_(buffer) {
  const char* side = (access & GST_MAP_WRITE) != 0 ? "output" : "input";
  const Rows rows = checked_rows(buffer, format, side);
  const bool mapped = format.location == Location::kDevice ? map_on_device(buffer, &map_, access)
                                                           : gst_buffer_map(buffer, &map_, access);
  if (!mapped) {
    refuse("the ", side, " buffer cannot be mapped");
  }
  plane_ = {map_.data + rows.offset, static_cast<std::size_t>(rows.stride)};
}

MappedFrame::~MappedFrame() { gst_buffer_unmap(buffer_, &map_); }

}  // namespace cudagray
