#include "caps/transform.hpp"

#include <gst/video/video.h>

#include <span>

#include "caps/formats.hpp"
#include "util/format_error.hpp"

namespace cudagray {
namespace {

// A template's structures.
enum Kind { kHostFrame, kHostField, kDeviceFrame, kDeviceField };
constexpr const char* kFeatures[] = {"", "(format:Interlaced)", "(memory:CUDAMemory)",
                                     "(memory:CUDAMemory, format:Interlaced)"};

int count_kinds(bool with_cuda_memory) { return with_cuda_memory ? 4 : 2; }
bool is_field(int kind) { return kind == kHostField || kind == kDeviceField; }

std::string list_of(std::span<const Format> formats, bool on_device) {
  std::string names;
  for (const Format& format : formats) {
    if (!on_device || format.device_pool != DevicePool::kNone) {
      names += text_of(names.empty() ? "" : ",", format.name);
    }
  }
  return formats.size() > 1 ? "{" + names + "}" : names;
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

// Where there is a choice, a field that upstream left out gets the value that its absence means.
Ref<GstCaps> fixated(Ref<GstCaps> caps) {
  for (const auto& [field, value] : {std::pair{"interlace-mode", "progressive"},
                                     {"pixel-aspect-ratio", "1/1"},
                                     {"multiview-mode", "mono"}}) {
    const Ref<GstCaps> usual(
        gst_caps_from_string(text_of("video/x-raw(ANY),", field, "=", value).c_str()));
    bool is_named = false;
    for (guint i = 0; i < gst_caps_get_size(caps.get()); ++i) {
      is_named |= gst_structure_has_field(gst_caps_get_structure(caps.get(), i), field) != FALSE;
    }
    if (is_named && gst_caps_can_intersect(caps.get(), usual.get())) {
      caps = intersection(caps.get(), usual.get());
    }
  }
  return Ref<GstCaps>(gst_caps_fixate(caps.release()));
}

}  // namespace

Ref<GstCaps> template_caps(GstPadDirection direction, const char* narrowed_to,
                           bool with_cuda_memory) {
  const bool is_input = direction == GST_PAD_SINK;
  const auto formats = is_input ? std::span<const Format>(kFormats) : std::span(&kGray8, 1);
  // Full range. The matrix must be a real one, or a later videoconvert distorts the levels.
  const char* color = is_input ? "" : ",colorimetry=(string)1:4:0:0";
  std::string text;
  for (int kind = 0; kind < count_kinds(with_cuda_memory); ++kind) {
    text +=
        text_of("video/x-raw", kFeatures[kind], ",format=", list_of(formats, kind >= kDeviceFrame),
                ",width=" GST_VIDEO_SIZE_RANGE ",height=" GST_VIDEO_SIZE_RANGE
                ",framerate=" GST_VIDEO_FPS_RANGE,
                color, is_field(kind) ? ",interlace-mode=alternate;" : ";");
  }
  return intersection(Ref<GstCaps>(gst_caps_from_string(text.c_str())).get(),
                      Ref<GstCaps>(gst_caps_from_string(narrowed_to)).get());
}

Ref<GstCaps> opposite_caps(GstCaps* near_template, GstCaps* far_template, GstCaps* caps,
                           GstCaps* filter, bool with_cuda_memory) {
  // The kind of memory may change across the element, but a field stays a field.
  const auto geometry = [&](Kind on_host, Kind on_device) {
    const Ref<GstCaps> taken(gst_caps_copy_nth(near_template, on_host));
    if (with_cuda_memory) {
      gst_caps_append(taken.get(), gst_caps_copy_nth(near_template, on_device));
    }
    return geometry_of(intersection(caps, taken.get()).get());
  };
  const Ref<GstCaps> frames = geometry(kHostFrame, kDeviceFrame);
  const Ref<GstCaps> fields = geometry(kHostField, kDeviceField);

  Ref<GstCaps> result(gst_caps_new_empty());
  for (int kind = 0; kind < count_kinds(with_cuda_memory); ++kind) {
    Ref<GstCaps> part(gst_caps_copy_nth(far_template, kind));
    part = intersection((is_field(kind) ? fields : frames).get(), part.get());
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
      return fixated(std::move(common));
    }
  }
  return Ref<GstCaps>(gst_caps_fixate(gst_caps_ref(ours)));
}

}  // namespace cudagray
