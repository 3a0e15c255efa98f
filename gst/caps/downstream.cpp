#include "caps/downstream.hpp"

#include <gst/video/video.h>

#include <span>
#include <vector>

namespace cudagray {
namespace {

Ref<GstCaps> any_yuv() {
  guint count = 0;
  const GstVideoFormat* all = gst_video_formats_raw(&count);
  std::vector<GstVideoFormat> formats;
  for (const GstVideoFormat format : std::span(all, count)) {
    if (GST_VIDEO_FORMAT_INFO_IS_YUV(gst_video_format_get_info(format))) {
      formats.push_back(format);
    }
  }
  return Ref<GstCaps>(gst_video_make_raw_caps_with_features(formats.data(), formats.size(),
                                                            gst_caps_features_new_any()));
}

// Those fields of `structure` alone, in any memory.
Ref<GstCaps> part_of(const GstStructure* structure, std::initializer_list<const char*> fields) {
  GstStructure* part = gst_structure_new_empty(gst_structure_get_name(structure));
  for (const char* field : fields) {
    if (const GValue* value = gst_structure_get_value(structure, field)) {
      gst_structure_set_value(part, field, value);
    }
  }
  Ref<GstCaps> caps(gst_caps_new_empty());
  gst_caps_append_structure_full(caps.get(), part, gst_caps_features_new_any());
  return caps;
}

}  // namespace

// A converter lists first what it can pass through, and then all that it takes. An element that has
// only an order of preference does not name a format twice.
Ref<GstCaps> without_gray_for_a_converter(Ref<GstCaps> accepted, const GstCaps* listed) {
  const Ref<GstCaps> gray(gst_caps_from_string("video/x-raw(ANY), format={GRAY8, GRAY16_LE}"));
  const Ref<GstCaps> yuv = any_yuv();
  const Ref<GstCaps> passed(gst_caps_new_empty());
  const Ref<GstCaps> ranges(gst_caps_new_empty());
  bool is_converter = false;
  for (guint i = 0; i < gst_caps_get_size(listed); ++i) {
    const GstStructure* structure = gst_caps_get_structure(listed, i);
    const Ref<GstCaps> formats = part_of(structure, {"format"});
    if (gst_caps_can_intersect(formats.get(), gray.get())) {
      is_converter = gst_caps_can_intersect(formats.get(), passed.get());
      break;
    }
    if (gst_caps_can_intersect(formats.get(), yuv.get())) {
      gst_caps_append(passed.get(), part_of(structure, {"format", "colorimetry"}).release());
      gst_caps_append(ranges.get(), part_of(structure, {"colorimetry"}).release());
    }
  }
  if (is_converter) {
    // From our YUV to another, it keeps the levels.
    for (GstCaps* wanted : {passed.get(), ranges.get()}) {
      const Ref<GstCaps> in_yuv(gst_caps_intersect(wanted, yuv.get()));
      Ref<GstCaps> left(
          gst_caps_intersect_full(accepted.get(), in_yuv.get(), GST_CAPS_INTERSECT_FIRST));
      if (!gst_caps_is_empty(left.get())) {
        return left;
      }
    }
  }
  return accepted;
}

}  // namespace cudagray
