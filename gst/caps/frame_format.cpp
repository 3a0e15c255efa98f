#include "caps/frame_format.hpp"

#include "util/format_error.hpp"

namespace cudagray {
namespace {

// Within these, pixel indices fit 32 bits and a frame fits the `guint` of a pool's size.
constexpr int kLongestSide = 262'144;
constexpr std::size_t kMostFrameBytes = 2UL << 30;

// From the caps themselves: GstVideoInfo gives up, without a reason, on the largest sizes.
void check_limits(const GstStructure* caps) {
  int width = 0;
  int height = 0;
  gst_structure_get(caps, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, nullptr);
  if (std::max(width, height) > kLongestSide) {
    throw FormatError("a side may have at most ", kLongestSide, " pixels, but the caps say ", width,
                      "x", height);
  }
  const char* name = gst_structure_get_string(caps, "format");
  const GstVideoFormat format =
      name != nullptr ? gst_video_format_from_string(name) : GST_VIDEO_FORMAT_UNKNOWN;
  GstVideoInfo info{};
  info.finfo = gst_video_format_get_info(format);
  info.width = width;
  info.height = height;
  if (const std::size_t size = tight_size(info); size > kMostFrameBytes) {
    throw FormatError("a frame may have at most ", kMostFrameBytes,
                      " bytes (2 GiB), but the caps say ", width, "x", height, " ", name,
                      ", which has ", size);
  }
}

// From the caps too: GstVideoInfo drops a colorimetry that has no matrix, and the range with it.
Range range_of(const GstStructure* caps, ColorModel model) {
  GstVideoColorimetry stated{};
  gst_video_colorimetry_from_string(&stated, gst_structure_get_string(caps, "colorimetry"));
  const bool limited = stated.range == GST_VIDEO_COLOR_RANGE_16_235 ||
                       (stated.range != GST_VIDEO_COLOR_RANGE_0_255 && model == ColorModel::kYuv);
  return limited ? Range::kLimited : Range::kFull;
}

}  // namespace

FrameFormat format_of(const GstCaps* caps) {
  const bool fixed = caps != nullptr && gst_caps_is_fixed(caps);
  if (fixed) {
    check_limits(gst_caps_get_structure(caps, 0));
  }
  GstVideoInfo info;
  const bool parsed = fixed && gst_video_info_from_caps(&info, caps);
  const Format* row = parsed ? find_format(GST_VIDEO_INFO_NAME(&info)) : nullptr;
  if (row == nullptr) {
    g_autofree gchar* text = gst_caps_to_string(caps);
    throw FormatError("these caps describe no usable frame: ", text);
  }
  const Range range = range_of(gst_caps_get_structure(caps, 0), row->model);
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

PlaneShape shape_of(const GstVideoInfo& info, int plane) {
  gint components[GST_VIDEO_MAX_COMPONENTS];
  gst_video_format_info_component(info.finfo, plane, components);
  const int first = components[0];
  return {GST_VIDEO_INFO_COMP_WIDTH(&info, first), GST_VIDEO_INFO_COMP_HEIGHT(&info, first),
          GST_VIDEO_INFO_COMP_PSTRIDE(&info, first)};
}

std::size_t tight_size(const GstVideoInfo& info) {
  std::size_t size = 0;
  for (int plane = 0; plane < static_cast<int>(GST_VIDEO_INFO_N_PLANES(&info)); ++plane) {
    size += shape_of(info, plane).bytes();
  }
  return size;
}

}  // namespace cudagray
