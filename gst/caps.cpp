#include "caps.hpp"

#include <stdexcept>
#include <string>

namespace cudagray {
namespace {

// Full range. The matrix must be a real one, or a later videoconvert distorts the levels.
constexpr const char* kGrayColorimetry = "1:4:0:0";

}  // namespace

Ref<GstCaps> rgb_caps() {
  return Ref<GstCaps>(gst_caps_from_string(
      GST_VIDEO_CAPS_MAKE("{ RGB, BGR, RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR }")));
}

Ref<GstCaps> gray_caps() {
  Ref<GstCaps> caps(gst_caps_from_string(GST_VIDEO_CAPS_MAKE("GRAY8")));
  gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING, kGrayColorimetry, nullptr);
  return caps;
}

Ref<GstCaps> opposite_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter) {
  const Ref<GstCaps> colorless(gst_caps_copy(caps));
  for (guint i = 0; i < gst_caps_get_size(colorless.get()); ++i) {
    gst_structure_remove_fields(gst_caps_get_structure(colorless.get(), i), "format", "colorimetry",
                                "chroma-site", nullptr);
  }
  const Ref<GstCaps> formats = direction == GST_PAD_SINK ? gray_caps() : rgb_caps();
  Ref<GstCaps> result(
      gst_caps_intersect_full(colorless.get(), formats.get(), GST_CAPS_INTERSECT_FIRST));
  if (filter != nullptr) {
    result.reset(gst_caps_intersect_full(filter, result.get(), GST_CAPS_INTERSECT_FIRST));
  }
  return result;
}

GstVideoInfo video_info_of(const GstCaps* caps) {
  GstVideoInfo info;
  if (caps == nullptr || !gst_caps_is_fixed(caps) || !gst_video_info_from_caps(&info, caps)) {
    g_autofree gchar* text = gst_caps_to_string(caps);
    throw std::runtime_error(std::string("these caps describe no usable frame: ") + text);
  }
  return info;
}

FrameShape shape_of(const GstVideoInfo& info) {
  return {GST_VIDEO_INFO_WIDTH(&info), GST_VIDEO_INFO_FIELD_HEIGHT(&info),
          GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0)};
}

PixelLayout layout_of(const GstVideoInfo& info) {
  const auto offset = [&](int component) {
    return static_cast<int>(GST_VIDEO_INFO_COMP_POFFSET(&info, component));
  };
  return {GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0), offset(GST_VIDEO_COMP_R), offset(GST_VIDEO_COMP_G),
          offset(GST_VIDEO_COMP_B)};
}

}  // namespace cudagray
