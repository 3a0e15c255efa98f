#include "caps.hpp"

#include <stdexcept>
#include <string>
#include <utility>

namespace cudagray {
namespace {

constexpr const char* kCudaMemory = "memory:CUDAMemory";

GstStaticCaps rgb_formats = GST_STATIC_CAPS(
    GST_VIDEO_CAPS_MAKE("{ RGB, BGR, RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR }"));

// Full range. The matrix must be a real one, or a later videoconvert distorts the levels.
GstStaticCaps gray_formats =
    GST_STATIC_CAPS(GST_VIDEO_CAPS_MAKE("GRAY8") ", colorimetry = (string) 1:4:0:0");

Ref<GstCaps> in_each_memory(GstStaticCaps& formats, bool with_cuda_memory) {
  Ref<GstCaps> caps(gst_caps_make_writable(gst_static_caps_get(&formats)));
  if (with_cuda_memory) {
    gst_caps_append_structure_full(caps.get(),
                                   gst_structure_copy(gst_caps_get_structure(caps.get(), 0)),
                                   gst_caps_features_from_string(kCudaMemory));
  }
  return caps;
}

// In the order of `first`.
Ref<GstCaps> intersection(GstCaps* first, GstCaps* second) {
  return Ref<GstCaps>(gst_caps_intersect_full(first, second, GST_CAPS_INTERSECT_FIRST));
}

// What both pads have in common: neither colour nor kind of memory.
Ref<GstCaps> geometry_of(const GstCaps* caps) {
  Ref<GstCaps> geometry(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    GstStructure* structure = gst_structure_copy(gst_caps_get_structure(caps, i));
    gst_structure_remove_fields(structure, "format", "colorimetry", "chroma-site", nullptr);
    geometry.reset(
        gst_caps_merge_structure_full(geometry.release(), structure, gst_caps_features_new_any()));
  }
  return geometry;
}

}  // namespace

Ref<GstCaps> rgb_caps(bool with_cuda_memory) {
  return in_each_memory(rgb_formats, with_cuda_memory);
}

Ref<GstCaps> gray_caps(bool with_cuda_memory) {
  return in_each_memory(gray_formats, with_cuda_memory);
}

Ref<GstCaps> opposite_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter,
                           bool with_cuda_memory) {
  Ref<GstCaps> near = rgb_caps(with_cuda_memory);
  Ref<GstCaps> far = gray_caps(with_cuda_memory);
  if (direction == GST_PAD_SRC) {
    near.swap(far);
  }
  const Ref<GstCaps> geometry = geometry_of(intersection(caps, near.get()).get());

  Ref<GstCaps> result(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(far.get()); ++i) {
    const Ref<GstCaps> one_memory(gst_caps_copy_nth(far.get(), i));
    Ref<GstCaps> part = intersection(geometry.get(), one_memory.get());
    if (filter != nullptr) {
      part = intersection(filter, part.get());
    }
    gst_caps_append(result.get(), part.release());
  }
  return result;
}

Ref<GstCaps> choose_caps(GstCaps* ours, GstCaps* accepted) {
  for (guint i = 0; i < gst_caps_get_size(ours); ++i) {
    Ref<GstCaps> option(gst_caps_copy_nth(ours, i));
    Ref<GstCaps> common = intersection(accepted, option.get());
    if (!gst_caps_is_empty(common.get())) {
      // Downstream may settle what upstream left open, but adds no fields to complete caps.
      return gst_caps_is_fixed(option.get()) ? std::move(option)
                                             : Ref<GstCaps>(gst_caps_fixate(common.release()));
    }
  }
  return Ref<GstCaps>(gst_caps_fixate(gst_caps_ref(ours)));
}

FrameFormat format_of(const GstCaps* caps) {
  GstVideoInfo info;
  if (caps == nullptr || !gst_caps_is_fixed(caps) || !gst_video_info_from_caps(&info, caps)) {
    g_autofree gchar* text = gst_caps_to_string(caps);
    throw std::runtime_error(std::string("these caps describe no usable frame: ") + text);
  }
  const bool on_device = gst_caps_features_contains(gst_caps_get_features(caps, 0), kCudaMemory);
  return {info, on_device ? Location::kDevice : Location::kHost};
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
