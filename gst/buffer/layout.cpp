#include "buffer/layout.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "buffer/strides.hpp"
#include "core/limits.hpp"
#include "interop/interop.hpp"
#include "util/format_error.hpp"

namespace cudagray {
namespace {

// A frame as its caps, its memory or its meta describes it. It may be larger than the picture.
struct Rows {
  const char* source;
  int format;  // A meta may hold a value that the enum cannot.
  gint64 width;
  gint64 height;
  guint planes;
  Placement placed;
};

// gst_video_format_to_string raises a critical for a value that is no format.
const char* name_of(int format) {
  static auto* const formats = static_cast<GEnumClass*>(g_type_class_ref(GST_TYPE_VIDEO_FORMAT));
  const bool known = format > GST_VIDEO_FORMAT_UNKNOWN && g_enum_get_value(formats, format);
  return known ? gst_video_format_to_string(static_cast<GstVideoFormat>(format)) : "(no format)";
}

Rows rows_of(const char* source, const GstVideoInfo& info) {
  return {source,      GST_VIDEO_INFO_FORMAT(&info),   info.width,
          info.height, GST_VIDEO_INFO_N_PLANES(&info), placement_of(info)};
}

// A videocrop that is changed in mid-stream can give one frame its new origin with its old size.
// On the device, where it cannot copy, that crop is moved back inside the frame.
Crop placed(const GstVideoCropMeta& meta, const GstVideoMeta* frame, Location location) {
  const Crop crop{meta.x, meta.y, meta.width, meta.height};
  const bool may_move = location == Location::kDevice && frame != nullptr &&
                        crop.x < frame->width && crop.y < frame->height &&
                        crop.width <= frame->width && crop.height <= frame->height &&
                        (crop.width < frame->width || crop.height < frame->height);
  return may_move ? crop.moved_into(frame->width, frame->height) : crop;
}

// A crop counts the lines of a frame, as the caps do, and a buffer may hold only every other one.
int lines_per_row(const FrameFormat& format) {
  return format.info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE ? 2 : 1;
}

std::string name_of(const Crop& crop, GstPadDirection side) {
  return text_of(buffer_name(side), "'s crop of ", crop.width, "x", crop.height, " at ", crop.x,
                 ",", crop.y);
}

// `stated` is the crop as its meta has it, for the error.
Point origin_in_rows(const Crop& crop, const Crop& stated, const FrameFormat& format,
                     GstPadDirection side) {
  if (crop.y % lines_per_row(format) != 0) {
    throw FormatError(name_of(stated, side),
                      " must start on an even line, or the two fields would change places");
  }
  return {crop.x, crop.y / lines_per_row(format)};
}

class Validator {
 public:
  Validator(GstBuffer* buffer, const FrameFormat& expected, GstPadDirection side,
            std::string* warning)
      : buffer_(buffer),
        expected_(expected),
        shape_(expected.shape()),
        side_(side),
        size_(gst_buffer_get_size(buffer)),
        warning_(warning) {}

  [[nodiscard]] FrameLayout layout() const {
    Rows rows = claimed_rows();
    check_format(rows);
    // Most producers give a field the height of its frame, as GStreamer's own pools do.
    if (holds_one_field() && rows.height >= expected_.info.height) {
      rows.height = (rows.height + 1) / 2;
    }
    FrameLayout layout;
    layout.count = side_ == GST_PAD_SINK
                       ? expected_.format->planes
                       : static_cast<int>(GST_VIDEO_INFO_N_PLANES(&expected_.info));
    for (int plane = 0; plane < layout.count; ++plane) {
      check_extent(rows, plane);
    }
    layout.origin = crop_origin(rows);
    for (int plane = 0; plane < layout.count; ++plane) {
      layout.planes[plane] = picture_in(rows, plane, layout.origin);
    }
    return layout;
  }

 private:
  [[nodiscard]] bool holds_one_field() const { return lines_per_row(expected_) == 2; }

  [[nodiscard]] const char* name() const { return buffer_name(side_); }

  // The planes after an output's first are its chroma, which is 4:2:0.
  [[nodiscard]] int subsampling(int plane) const {
    return side_ == GST_PAD_SRC && plane > 0 ? 2 : 1;
  }

  [[nodiscard]] PlaneLayout picture_in(const Rows& rows, int plane, Point origin) const {
    PlaneShape shape = shape_of(expected_.info, plane);
    const gint64 stride = rows.placed.stride[plane];
    const gsize top = rows.placed.offset[plane] + origin.y / subsampling(plane) * stride +
                      origin.x / subsampling(plane) * shape.pixel_size;
    // GStreamer gives interlaced chroma an even number of rows, and reads the last. Not every pool
    // leaves room for it.
    if (subsampling(plane) > 1 && GST_VIDEO_INFO_IS_INTERLACED(&expected_.info) && stride > 0 &&
        top > rows.placed.offset[0] && top + shape.height * stride + shape.row_bytes() <= size_) {
      shape.height = GST_ROUND_UP_2(shape.height);
    }
    const gsize bottom = top + (shape.height - 1) * stride;
    // One row has no stride to speak of, and CUDA does not take every pitch.
    return {std::min(top, bottom), std::max(top, bottom) + shape.row_bytes(), top,
            shape.height > 1 ? stride : static_cast<gssize>(shape.row_bytes()), shape};
  }

  [[nodiscard]] Rows claimed_rows() const {
    const GstVideoInfo* cuda_layout = cuda_layout_of(buffer_);
    if (!expected_.on_host() && cuda_layout == nullptr) {
      const guint count = gst_buffer_n_memory(buffer_);
      throw FormatError("the caps say CUDAMemory, which is one GstCudaMemory, but ", name(),
                        " has ",
                        count == 1 ? gst_buffer_peek_memory(buffer_, 0)->allocator->mem_type
                                   : std::to_string(count) + " memories");
    }
    const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer_);
    if (meta != nullptr) {
      return rows_in(*meta);
    }
    if (cuda_layout != nullptr) {  // It keeps its pitch when it is mapped for the CPU too.
      return rows_of("CUDA memory", *cuda_layout);
    }
    Rows rows = rows_of("caps", expected_.info);
    if (expected_.is_bayer()) {
      rows.placed.stride[0] = bayer_stride(shape_, size_, false);
      check_spare_bytes(rows);
    } else if (side_ == GST_PAD_SINK && size_ == tight_size(expected_.info)) {
      // Arrays from OpenCV and NumPy. No element downstream would read our output in that way.
      rows.placed = tight_placement_of(expected_.info);
    } else {
      check_last_plane();
      check_spare_bytes(rows);
    }
    return rows;
  }

  [[nodiscard]] Rows rows_in(const GstVideoMeta& meta) const {
    int format = 0;  // To read a stray value as the enum, even through bit_cast, is undefined.
    std::memcpy(&format, &meta.format, sizeof format);
    Rows rows{"video meta", format, meta.width, meta.height, meta.n_planes, placement_of(meta)};
    // GStreamer calls Bayer's format ENCODED, and gives that no planes, so a stride may be missing.
    if (expected_.is_bayer() &&
        (format == GST_VIDEO_FORMAT_ENCODED || format == GST_VIDEO_FORMAT_UNKNOWN)) {
      rows.format = GST_VIDEO_INFO_FORMAT(&expected_.info);
      rows.planes = 1;
      if (rows.placed.stride[0] == 0 && rows.width == expected_.info.width &&
          rows.height == expected_.info.height) {
        rows.placed.stride[0] = bayer_stride(shape_, size_, true);
        check_spare_bytes(rows);
      }
    }
    return rows;
  }

  // Some drivers add bytes after the frame, so these may be harmless.
  void check_spare_bytes(const Rows& rows) const {
    const GstVideoInfo& info = expected_.info;
    const gint64 used = rows.placed.stride[0];
    if (warning_ == nullptr || (expected_.is_bayer() && size_ == gsize{1} * used * shape_.height)) {
      return;
    }
    if (const gsize stride = other_stride(expected_, size_)) {
      *warning_ =
          text_of("a ", shape_.width, "x", shape_.height, " ", expected_.format->name,
                  " frame has ", info.size, " bytes at the default stride of ", info.stride[0],
                  ", but ", name(), " has ", size_, ", as if its stride were ", stride,
                  "; if the picture is sheared, give the stride in a GstVideoMeta");
    }
  }

  // It may never be read, but without a meta only the size shows that the frame is the caps'.
  void check_last_plane() const {
    const GstVideoInfo& info = expected_.info;
    const int last = static_cast<int>(GST_VIDEO_INFO_N_PLANES(&info)) - 1;
    const PlaneShape plane = shape_of(info, last);
    const gsize end =
        info.offset[last] + (plane.height - 1UL) * info.stride[last] + plane.row_bytes();
    if (last > 0 && size_ < end) {
      throw FormatError("a ", shape_.width, "x", shape_.height, " ", GST_VIDEO_INFO_NAME(&info),
                        " frame without a video meta needs ", end, " bytes from offset 0, but ",
                        name(), " has ", size_, " bytes");
    }
  }

  void check_format(const Rows& rows) const {
    const GstVideoFormat format = GST_VIDEO_INFO_FORMAT(&expected_.info);
    if (rows.format != format || rows.width < shape_.width || rows.height < shape_.height) {
      throw FormatError("the caps say ", shape_.width, "x", shape_.height, " ",
                        expected_.format->name, ", but ", name(), "'s ", rows.source, " says ",
                        rows.width, "x", rows.height, " ",
                        rows.format == format ? expected_.format->name : name_of(rows.format));
    }
  }

  // The stride is at most 2^31 and the height below 2^32, so nothing here overflows.
  void check_extent(const Rows& rows, int plane) const {
    const char* format = expected_.format->name;
    const auto in_plane = [&] { return plane > 0 ? text_of(" in plane ", plane) : ""; };
    if (plane > 0 && rows.planes <= static_cast<guint>(plane)) {
      throw FormatError("a ", format, " frame has rows", in_plane(), ", but ", name(), "'s ",
                        rows.source, " has only ", rows.planes,
                        rows.planes == 1 ? " plane" : " planes");
    }
    const gsize offset = rows.placed.offset[plane];
    const gint64 stride = rows.placed.stride[plane];
    const guint64 row_bytes =
        divide_up(rows.width, subsampling(plane)) * shape_of(expected_.info, plane).pixel_size;
    const guint64 pitch = std::abs(stride);
    if (pitch < row_bytes) {
      throw FormatError("a row of ", rows.width, " ", format, " pixels needs a stride of at least ",
                        row_bytes, in_plane(), ", but ", name(), "'s is ", stride);
    }
    const guint64 other_rows = pitch * (divide_up(rows.height, subsampling(plane)) - 1);
    const auto frame_needs = [&](const auto&... reason) {
      return FormatError("a ", rows.width, "x", rows.height, " ", format, " frame with stride ",
                         stride, in_plane(), " needs ", reason...);
    };
    if (stride < 0 && other_rows > offset) {
      throw frame_needs(other_rows, " bytes before its top row, but ", name(), "'s is at offset ",
                        offset);
    }
    const guint64 ahead = (stride < 0 ? 0 : other_rows) + row_bytes;  // No padding at the end.
    if (offset > size_ || ahead > size_ - offset) {
      throw frame_needs(ahead, " bytes from offset ", offset, ", but ", name(), " has ", size_,
                        " bytes");
    }
  }

  // In rows of the buffer.
  [[nodiscard]] Point crop_origin(const Rows& rows) const {
    const GstVideoCropMeta* meta = gst_buffer_get_video_crop_meta(buffer_);
    if (meta == nullptr) {
      return {};
    }
    const Crop stated{meta->x, meta->y, meta->width, meta->height};
    const auto about_crop = [&](const auto&... reason) {
      return text_of(name_of(stated, side_), reason...);
    };
    const std::optional<Crop> applied = applied_crop(buffer_, expected_);
    const Crop crop = applied.value_or(stated);
    const gint64 lines = rows.height * lines_per_row(expected_);
    if (!crop.lies_within(rows.width, lines)) {
      throw FormatError(
          about_crop(" must lie inside its frame, which is ", rows.width, "x", lines));
    }
    if (const GstVideoInfo& info = expected_.info; !applied) {
      if (!crop.lies_within(info.width, info.height)) {
        throw FormatError(about_crop(" must have the size in the caps, which is ", info.width, "x",
                                     info.height, ", or lie inside that picture"));
      }
      return {};
    }
    const Point origin = origin_in_rows(crop, stated, expected_, side_);
    if (warning_ != nullptr && (crop.x != meta->x || crop.y != meta->y)) {
      *warning_ = about_crop(
          " overhangs its frame, as videocrop's can while it is being changed; it "
          "was moved to ",
          crop.x, ",", crop.y);
    }
    return origin;
  }

  GstBuffer* buffer_;
  const FrameFormat& expected_;
  PlaneShape shape_;
  GstPadDirection side_;
  gsize size_;
  std::string* warning_;
};

}  // namespace

FrameLayout find_picture(GstBuffer* buffer, const FrameFormat& format, GstPadDirection side,
                         std::string* warning) {
  return Validator(buffer, format, side, warning).layout();
}

std::optional<Crop> applied_crop(GstBuffer* buffer, const FrameFormat& format) {
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
  if (crop == nullptr || gint64{crop->width} != format.info.width ||
      gint64{crop->height} != format.info.height) {
    return std::nullopt;
  }
  return placed(*crop, gst_buffer_get_video_meta(buffer), format.location);
}

std::optional<Crop> smaller_crop(GstBuffer* buffer, const FrameFormat& format) {
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
  // An empty one was never filled in.
  if (crop == nullptr || crop->width == 0 || crop->height == 0 || applied_crop(buffer, format)) {
    return std::nullopt;
  }
  return Crop{crop->x, crop->y, crop->width, crop->height};
}

Rect in_buffer_rows(const Crop& crop, const FrameFormat& format) {
  const auto top = static_cast<guint>(origin_in_rows(crop, crop, format, GST_PAD_SINK).y);
  const auto rows = static_cast<guint>(divide_up(crop.height, lines_per_row(format)));
  if (std::cmp_less(std::min(crop.width, rows), shortest_side(*format.format))) {
    throw FormatError(name_of(crop, GST_PAD_SINK),
                      " is too small: a Bayer picture needs at least 3x3 pixels");
  }
  return Crop{crop.x, top, crop.width, rows}.rect();
}

const char* buffer_name(GstPadDirection side) {
  return side == GST_PAD_SINK ? "the input buffer" : "the output buffer";
}

}  // namespace cudagray
