#include "caps/transform.hpp"

#include <gst/video/video.h>

#include <cmath>
#include <span>

#include "caps/frame_format.hpp"
#include "caps/size.hpp"
#include "util/format_error.hpp"

namespace cudagray {
namespace {

constexpr const char* kInterlaced = "format:Interlaced";
constexpr const char* kCudaMemory = "memory:CUDAMemory";
constexpr const char* kFeatures[2][2] = {
    {"", "(format:Interlaced)"}, {"(memory:CUDAMemory)", "(memory:CUDAMemory, format:Interlaced)"}};

Ref<GstCaps> caps_of(const std::string& text) {
  return Ref<GstCaps>(gst_caps_from_string(text.c_str()));
}

// Nothing if no format of the group can be in that memory.
std::string structure_of(std::span<const PixelFormat> group, bool is_input, bool on_device,
                         bool is_field) {
  std::string names;
  for (const PixelFormat& format : group) {
    if (is_known_to_gstreamer(format) &&
        (!on_device || device_pool_for(format) != DevicePool::kNone)) {
      names += text_of(names.empty() ? "" : ",", format.name);
    }
  }
  // Full range. The matrix must be a real one, or a later videoconvert distorts the levels.
  const bool is_labelled = !is_input && group[0].model == ColorModel::kGray;
  return names.empty() ? ""
                       : text_of(media_type_of(group[0]), kFeatures[on_device][is_field],
                                 ",format=", group.size() > 1 ? "{" + names + "}" : names,
                                 ",width=" GST_VIDEO_SIZE_RANGE ",height=" GST_VIDEO_SIZE_RANGE
                                 ",framerate=" GST_VIDEO_FPS_RANGE,
                                 is_labelled ? ",colorimetry=(string)1:4:0:0" : "",
                                 is_field ? ",interlace-mode=alternate;" : ";");
}

bool has_feature(const GstCaps* caps, guint index, const char* feature) {
  return gst_caps_features_contains(gst_caps_get_features(caps, index), feature);
}

// In the order of `first`.
Ref<GstCaps> intersection(GstCaps* first, GstCaps* second) {
  return Ref<GstCaps>(gst_caps_intersect_full(first, second, GST_CAPS_INTERSECT_FIRST));
}

// What `caps` say of the other pad's frames, or of its fields: neither colour nor kind of memory.
Ref<GstCaps> geometry_of(const GstCaps* caps, const char* media_type, bool fields,
                         bool with_cuda_memory) {
  Ref<GstCaps> geometry(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    if (has_feature(caps, i, kInterlaced) != fields ||
        (has_feature(caps, i, kCudaMemory) && !with_cuda_memory)) {
      continue;
    }
    GstStructure* structure = gst_structure_copy(gst_caps_get_structure(caps, i));
    gst_structure_set_name(structure, media_type);
    gst_structure_remove_fields(structure, "format", "colorimetry", "chroma-site", nullptr);
    geometry.reset(
        gst_caps_merge_structure_full(geometry.release(), structure, gst_caps_features_new_any()));
  }
  return geometry;
}

// Limited range, if downstream takes it. With neutral chroma any matrix is right, but a player
// needs the input's transfer function.
Ref<GstCaps> labelled(Ref<GstCaps> caps, const GstStructure* input) {
  const char* stated = gst_structure_get_string(input, "colorimetry");
  GstVideoColorimetry color{};
  gst_video_colorimetry_from_string(&color, stated);
  const char* usual = color.transfer == GST_VIDEO_TRANSFER_SMPTE2084      ? "bt2100-pq"
                      : color.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ? "bt2100-hlg"
                                                                          : "bt709";
  for (const char* name : {stated, usual, "bt709", "bt601"}) {
    color = {};
    gst_video_colorimetry_from_string(&color, name);
    const Ref<GstCaps> label = caps_of("video/x-raw(ANY)");
    gst_caps_set_simple(label.get(), "colorimetry", G_TYPE_STRING, name, nullptr);
    if (color.range == GST_VIDEO_COLOR_RANGE_16_235 && color.matrix > GST_VIDEO_COLOR_MATRIX_RGB &&
        gst_caps_can_intersect(caps.get(), label.get())) {
      return intersection(caps.get(), label.get());
    }
  }
  return caps;
}

// Where there is a choice, a field that upstream left out gets the value that its absence means.
Ref<GstCaps> preferring(Ref<GstCaps> caps, const char* field, const char* value) {
  const Ref<GstCaps> usual = caps_of(text_of("video/x-raw(ANY),", field, "=", value));
  bool is_named = false;
  for (guint i = 0; i < gst_caps_get_size(caps.get()); ++i) {
    is_named |= gst_structure_has_field(gst_caps_get_structure(caps.get(), i), field) != FALSE;
  }
  return is_named && gst_caps_can_intersect(caps.get(), usual.get())
             ? intersection(caps.get(), usual.get())
             : std::move(caps);
}

Sized fixated(Ref<GstCaps> caps, const GstStructure* input, bool resizes, bool adds_borders) {
  caps = preferring(labelled(std::move(caps), input), "interlace-mode", "progressive");
  Sized sized = resizes ? with_one_size(caps.get(), input, adds_borders)
                        : Sized{preferring(std::move(caps), "pixel-aspect-ratio", "1/1"), 0};
  caps = preferring(std::move(sized.caps), "multiview-mode", "mono");
  return {Ref<GstCaps>(gst_caps_fixate(caps.release())), sized.change};
}

// Not simply downstream's first choice, which may be what a later scaler is asked for.
Sized least_changed(const GstCaps* caps, const GstStructure* input, bool adds_borders) {
  Sized best{};
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    Sized sized = fixated(Ref<GstCaps>(gst_caps_copy_nth(caps, i)), input, true, adds_borders);
    if (!best.caps || sized.change < best.change) {
      best = std::move(sized);
    }
  }
  return best;
}

}  // namespace

Ref<GstCaps> template_caps(GstPadDirection direction, const char* narrowed_to,
                           bool with_cuda_memory) {
  const bool is_input = direction == GST_PAD_SINK;
  std::string text;
  for (int on_device = 0; on_device <= int{with_cuda_memory}; ++on_device) {
    for (const bool is_field : {false, true}) {
      for (const auto& group : is_input ? std::span(kInputGroups) : std::span(kOutputGroups)) {
        text += structure_of(group, is_input, on_device != 0, is_field);
      }
    }
  }
  return intersection(caps_of(text).get(), caps_of(narrowed_to).get());
}

Ref<GstCaps> opposite_caps(GstPadDirection direction, GstCaps* near_template, GstCaps* far_template,
                           GstCaps* caps, GstCaps* filter, Abilities abilities) {
  const bool with_cuda_memory = abilities.cuda_memory;
  const Ref<GstCaps> taken =
      reshaped(intersection(caps, near_template).get(), direction, abilities.reshaping);
  Ref<GstCaps> result(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(far_template); ++i) {
    // The kind of memory may change across the element, but a field stays a field.
    Ref<GstCaps> geometry =
        geometry_of(taken.get(), gst_structure_get_name(gst_caps_get_structure(far_template, i)),
                    has_feature(far_template, i, kInterlaced), with_cuda_memory);
    if (gst_caps_is_empty(geometry.get()) ||
        (has_feature(far_template, i, kCudaMemory) && !with_cuda_memory)) {
      continue;
    }
    if (abilities.scaling) {
      geometry = with_other_sizes(geometry.get(), direction);
    }
    Ref<GstCaps> part(gst_caps_copy_nth(far_template, i));
    part = intersection(geometry.get(), part.get());
    if (filter != nullptr) {
      part = intersection(filter, part.get());
    }
    gst_caps_append(result.get(), part.release());
  }
  return result;
}

Ref<GstCaps> choose_caps(GstCaps* input, GstCaps* ours, GstCaps* accepted,
                         const Reshaping& reshaping) {
  // Grey in either memory comes before YUV, which is for encoders, and so stays on the device.
  const Ref<GstCaps> order = caps_of(
      text_of("video/x-raw(ANY),format=GRAY8; video/x-raw(ANY),format=GRAY16_LE;",
              location_of(input) == Location::kDevice ? "video/x-raw(memory:CUDAMemory);" : "",
              "video/x-raw(ANY)"));
  const Ref<GstCaps> options = intersection(order.get(), ours);
  const Ref<GstCaps> picture = reshaped(input, GST_PAD_SINK, reshaping);
  const GstStructure* from = gst_caps_get_structure(picture.get(), 0);
  Sized best{};
  for (guint i = 0; i < gst_caps_get_size(options.get()); ++i) {
    const Ref<GstCaps> option(gst_caps_copy_nth(options.get(), i));
    Ref<GstCaps> common = intersection(accepted, option.get());
    if (gst_caps_is_empty(common.get())) {
      continue;
    }
    if (gst_structure_has_field_typed(gst_caps_get_structure(option.get(), 0), "width",
                                      G_TYPE_INT)) {
      return fixated(std::move(common), from, false, false).caps;  // At the input's size.
    }
    Sized sized = least_changed(common.get(), from, reshaping.adds_borders);
    if (!best.caps || (std::isinf(best.change) && !std::isinf(sized.change))) {
      best = std::move(sized);
    }
  }
  return best.caps ? std::move(best.caps) : Ref<GstCaps>(gst_caps_fixate(gst_caps_ref(ours)));
}

bool is_only_cuda_memory(const GstCaps* caps) {
  bool only = gst_caps_get_size(caps) > 0;
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    only = only && has_feature(caps, i, kCudaMemory) &&
           !gst_caps_features_is_any(gst_caps_get_features(caps, i));
  }
  return only;
}

}  // namespace cudagray
