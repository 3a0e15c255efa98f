#include "caps/caps.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "util/format_error.hpp"

namespace cudagray {
namespace {

constexpr const char* kCudaMemory = "memory:CUDAMemory";

// Within these, pixel indices fit 32 bits and a frame fits the `guint` of a pool's size.
constexpr int kLongestSide = 262'144;
constexpr std::size_t kMostFrameBytes = 2UL << 30;

// What a caps feature can say of a buffer.
struct Kind {
  bool on_device;
  bool one_field;
};

// In order of preference.
std::span<const Kind> kinds(bool with_cuda_memory) {
  static constexpr Kind kKinds[] = {{false, false}, {false, true}, {true, false}, {true, true}};
  return std::span(kKinds).first(with_cuda_memory ? 4 : 2);
}

Ref<GstCaps> of_kind(Formats& formats, Kind kind) {
  Ref<GstCaps> caps(gst_caps_make_writable(
      gst_static_caps_get(kind.on_device ? &formats.on_device : &formats.on_host)));
  if (!kind.on_device && !kind.one_field) {
    return caps;
  }
  GstCapsFeatures* features = gst_caps_features_new_empty();
  if (kind.on_device) {
    gst_caps_features_add(features, kCudaMemory);
  }
  if (kind.one_field) {
    gst_caps_features_add(features, GST_CAPS_FEATURE_FORMAT_INTERLACED);
    gst_caps_set_simple(caps.get(), "interlace-mode", G_TYPE_STRING, "alternate", nullptr);
  }
  gst_caps_set_features(caps.get(), 0, features);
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

// From the caps themselves: GstVideoInfo gives up, without a reason, on the largest sizes.
void check_limits(const GstStructure* caps) {
  int width = 0;
  int height = 0;
  gst_structure_get(caps, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, nullptr);
  if (std::max(width, height) > kLongestSide) {
    refuse("a side may have at most ", kLongestSide, " pixels, but the caps say ", width, "x",
           height);
  }
  const char* name = gst_structure_get_string(caps, "format");
  const GstVideoFormat format =
      name != nullptr ? gst_video_format_from_string(name) : GST_VIDEO_FORMAT_UNKNOWN;
  GstVideoInfo info{};
  info.finfo = gst_video_format_get_info(format);
  info.width = width;
  info.height = height;
  if (const std::size_t size = tight_size(info); size > kMostFrameBytes) {
    refuse("a frame may have at most ", kMostFrameBytes, " bytes (2 GiB), but the caps say ", width,
           "x", height, " ", name, ", which has ", size);
  }
}

// GstVideoInfo drops a colorimetry that has no matrix, and the range with it.
GstVideoColorRange stated_range(const GstStructure* caps, GstVideoColorRange otherwise) {
  GstVideoColorimetry stated{};
  gst_video_colorimetry_from_string(&stated, gst_structure_get_string(caps, "colorimetry"));
  return stated.range != GST_VIDEO_COLOR_RANGE_UNKNOWN ? stated.range : otherwise;
}

}  // namespace

// Full range. The matrix must be a real one, or a later videoconvert distorts the levels.
#define GRAY_CAPS GST_VIDEO_CAPS_MAKE("GRAY8") ", colorimetry = (string) 1:4:0:0"
Formats gray_formats = {GST_STATIC_CAPS(GRAY_CAPS), GST_STATIC_CAPS(GRAY_CAPS)};

Ref<GstCaps> caps_for(Formats& formats, bool with_cuda_memory) {
  Ref<GstCaps> caps(gst_caps_new_empty());
  for (const Kind kind : kinds(with_cuda_memory)) {
    gst_caps_append(caps.get(), of_kind(formats, kind).release());
  }
  return caps;
}

Ref<GstCaps> opposite_caps(Formats& input, GstPadDirection direction, GstCaps* caps,
                           GstCaps* filter, bool with_cuda_memory) {
  Formats& near = direction == GST_PAD_SINK ? input : gray_formats;
  Formats& far = direction == GST_PAD_SINK ? gray_formats : input;

  // The kind of memory may change across the element, but a field stays a field.
  const auto geometry = [&](bool one_field) {
    Ref<GstCaps> taken = of_kind(near, {false, one_field});
    if (with_cuda_memory) {
      gst_caps_append(taken.get(), of_kind(near, {true, one_field}).release());
    }
    return geometry_of(intersection(caps, taken.get()).get());
  };
  const Ref<GstCaps> frames = geometry(false);
  const Ref<GstCaps> fields = geometry(true);

  Ref<GstCaps> result(gst_caps_new_empty());
  for (const Kind kind : kinds(with_cuda_memory)) {
    Ref<GstCaps> part =
        intersection((kind.one_field ? fields : frames).get(), of_kind(far, kind).get());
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

FrameFormat format_of(const GstCaps* caps) {
  const bool fixed = caps != nullptr && gst_caps_is_fixed(caps);
  if (fixed) {
    check_limits(gst_caps_get_structure(caps, 0));
  }
  GstVideoInfo info;
  if (!fixed || !gst_video_info_from_caps(&info, caps)) {
    g_autofree gchar* text = gst_caps_to_string(caps);
    refuse("these caps describe no usable frame: ", text);
  }
  info.colorimetry.range = stated_range(gst_caps_get_structure(caps, 0), info.colorimetry.range);
  const bool on_device = gst_caps_features_contains(gst_caps_get_features(caps, 0), kCudaMemory);
  return {info, on_device ? Location::kDevice : Location::kHost};
}

bool describes_a_frame(const GstCaps* caps) try {
  format_of(caps);
  return true;
} catch (const FormatError&) {
  return false;
}

FrameShape shape_of(const GstVideoInfo& info, int plane) {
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
