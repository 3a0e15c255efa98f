#include "caps/frame_format.hpp"

#include "core/limits.hpp"
#include "util/format_error.hpp"
#include "util/refs.hpp"

namespace cudagray {
namespace {

const char* raw_name_of(const PixelFormat& row) {
  return row.model != ColorModel::kBayer ? row.name : row.depth == 8 ? "GRAY8" : "GRAY16_LE";
}

// From the caps themselves: GstVideoInfo gives up, without a reason, on the largest sizes.
void check_limits(const GstStructure* caps, const PixelFormat& row) {
  int width = 0;
  int height = 0;
  gst_structure_get(caps, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, nullptr);
  if (std::max(width, height) > kLongestSide) {
    throw FormatError("a side may have at most ", kLongestSide, " pixels, but the caps say ", width,
                      "x", height);
  }
  GstVideoInfo info{};
  info.finfo = gst_video_format_get_info(gst_video_format_from_string(raw_name_of(row)));
  info.width = width;
  info.height = height;
  if (const std::size_t size = tight_size(info); size > kMostFrameBytes) {
    throw FormatError("a frame may have at most ", kMostFrameBytes,
                      " bytes (2 GiB), but the caps say ", width, "x", height, " ", row.name,
                      ", which has ", size);
  }
}

// From the caps too: GstVideoInfo drops a colorimetry that has no matrix, and the range with it.
std::optional<Range> range_of(const GstStructure* caps) {
  GstVideoColorimetry stated{};
  gst_video_colorimetry_from_string(&stated, gst_structure_get_string(caps, "colorimetry"));
  return stated_range(stated);
}

const PixelFormat* row_of(const GstCaps* caps) {
  if (caps == nullptr || !gst_caps_is_fixed(caps)) {
    return nullptr;
  }
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  const char* name = gst_structure_get_string(structure, "format");
  const PixelFormat* row = name != nullptr ? find_format(name) : nullptr;
  const bool is_offered = row != nullptr && is_known_to_gstreamer(*row);
  return is_offered && gst_structure_has_name(structure, media_type_of(*row)) ? row : nullptr;
}

bool parse(const GstCaps* caps, const PixelFormat& row, GstVideoInfo& info) {
  check_limits(gst_caps_get_structure(caps, 0), row);
  const Ref<GstCaps> raw(gst_caps_copy(caps));
  gst_structure_set_name(gst_caps_get_structure(raw.get(), 0), "video/x-raw");
  gst_caps_set_simple(raw.get(), "format", G_TYPE_STRING, raw_name_of(row), nullptr);
  if (!gst_video_info_from_caps(&info, raw.get())) {
    return false;
  }
  if (row.model == ColorModel::kBayer) {  // Its rows are padded to 4 pixels, not to 4 bytes.
    if (const PlaneShape shape = shape_of(info);
        std::min(shape.width, shape.height) < shortest_side(row)) {
      throw FormatError("a Bayer frame needs at least 3x3 pixels, but the caps say ", shape.width,
                        "x", shape.height, shape.height != info.height ? " for each field" : "");
    }
    info.stride[0] = GST_ROUND_UP_4(info.width) * row.pixel_size;
    info.size = gsize{1} * info.stride[0] * shape_of(info).height;
  }
  return true;
}

}  // namespace

FrameFormat format_of(const GstCaps* caps) {
  const PixelFormat* row = row_of(caps);
  GstVideoInfo info;
  if (row == nullptr || !parse(caps, *row, info)) {
    g_autofree gchar* text = gst_caps_to_string(caps);
    throw FormatError("these caps describe no usable frame: ", text);
  }
  const Range range =
      resolve_range(InputRange::kAuto, range_of(gst_caps_get_structure(caps, 0)), row->model);
  return {{row, info.width, shape_of(info).height, range, location_of(caps)}, info};
}

bool describes_a_frame(const GstCaps* caps) try {
  format_of(caps);
  return true;
} catch (const FormatError&) {
  return false;
}

Location location_of(const GstCaps* caps) {
  const GstCapsFeatures* features = gst_caps_get_features(caps, 0);
  return gst_caps_features_contains(features, "memory:CUDAMemory") ? Location::kDevice
                                                                   : Location::kHost;
}

std::size_t tight_size(const GstVideoInfo& info) {
  std::size_t size = 0;
  for (int plane = 0; plane < static_cast<int>(GST_VIDEO_INFO_N_PLANES(&info)); ++plane) {
    size += shape_of(info, plane).bytes();
  }
  return size;
}

}  // namespace cudagray
