#include "caps/size.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

#include "core/geometry.hpp"
#include "core/text.hpp"

namespace cudagray {
namespace {

constexpr const char* kRatio = "pixel-aspect-ratio";
constexpr const char* kMode = "interlace-mode";
constexpr const char* kWoven = "interlace-mode={interleaved, mixed, fields}";
constexpr const char* kProgressive = "interlace-mode=progressive";

Ref<GstStructure> copy_of(const GstStructure* structure) {
  return Ref<GstStructure>(gst_structure_copy(structure));
}

// Null if it cannot have such fields.
Ref<GstStructure> narrowed(const GstStructure* structure, const std::string& fields) {
  const std::string text = text_of(gst_structure_get_name(structure), ",", fields);
  const Ref<GstStructure> rule(gst_structure_from_string(text.c_str(), nullptr));
  return Ref<GstStructure>(gst_structure_intersect(structure, rule.get()));
}

// Woven fields can be scaled as one frame, which is then progressive. Null if these cannot be that.
Ref<GstStructure> across_a_merge(const GstStructure* structure, GstPadDirection side) {
  const bool is_input = side == GST_PAD_SINK;
  const Ref<GstStructure> other = narrowed(structure, is_input ? kWoven : kProgressive);
  if (!other) {
    return nullptr;
  }
  gst_structure_remove_fields(other.get(), kMode, "field-order", nullptr);
  return narrowed(other.get(), is_input ? kProgressive : kWoven);
}

// 4:2:0 chroma, and so every encoder, needs even sides.
int unit_of(const GstStructure* output) {
  return std::string_view(gst_structure_get_string(output, "format")).starts_with("GRAY") ? 1 : 2;
}

// The value of that side which lies nearest to `wanted`, and if there is a choice suits the format.
int nearest(const GstStructure* output, const char* side, int wanted) {
  const auto allows = [&](int value) { return !!narrowed(output, text_of(side, "=", value)); };
  if (allows(wanted)) {
    return wanted;
  }
  const Ref<GstStructure> trial = copy_of(output);
  gst_structure_fixate_field_nearest_int(trial.get(), side, wanted);
  gst_structure_fixate_field(trial.get(), side);  // That leaves a list of ranges as it is.
  int found = wanted;
  gst_structure_get_int(trial.get(), side, &found);
  const int further = found < wanted || found == G_MAXINT ? found - 1 : found + 1;
  return found % unit_of(output) != 0 && allows(further) ? further : found;
}

struct Ratio {
  int top = 1;
  int bottom = 1;

  [[nodiscard]] double value() const { return static_cast<double>(top) / bottom; }
};

// Exact, unless its terms would not fit.
Ratio product(Ratio first, Ratio second) {
  Ratio result;
  if (!gst_util_fraction_multiply(first.top, first.bottom, second.top, second.bottom, &result.top,
                                  &result.bottom)) {
    gst_util_double_to_fraction(std::clamp(first.value() * second.value(), 1e-9, 1e9), &result.top,
                                &result.bottom);
  }
  return result;
}

Ratio nearest(const GstStructure* structure, Ratio wanted) {
  const Ref<GstStructure> trial = copy_of(structure);
  if (gst_structure_has_field(structure, kRatio)) {
    gst_structure_fixate_field_nearest_fraction(trial.get(), kRatio, wanted.top, wanted.bottom);
    gst_structure_get_fraction(trial.get(), kRatio, &wanted.top, &wanted.bottom);
  }
  return wanted;
}

// GStreamer takes a ratio of 0 for square pixels.
Ratio valid(Ratio ratio) { return ratio.top > 0 ? ratio : Ratio(); }

}  // namespace

Ref<GstCaps> with_other_sizes(const GstCaps* caps, GstPadDirection side) {
  GstCaps* all = gst_caps_new_empty();
  const auto add = [&](Ref<GstStructure> structure) {
    if (structure) {
      all = gst_caps_merge_structure_full(all, structure.release(), gst_caps_features_new_any());
    }
  };
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const Ref<GstStructure> any = copy_of(gst_caps_get_structure(caps, i));
    add(copy_of(any.get()));
    gst_structure_remove_fields(any.get(), "width", kRatio, nullptr);
    if (!gst_structure_has_field(any.get(), kMode)) {
      gst_structure_remove_field(any.get(), "height");
      add(copy_of(any.get()));
      continue;
    }
    add(narrowed(any.get(), kWoven));
    gst_structure_remove_field(any.get(), "height");
    // In this order, as videoconvert takes the first mode for frames whose caps name none.
    add(narrowed(any.get(), "interlace-mode={progressive, alternate}"));
    add(across_a_merge(any.get(), side));
  }
  return Ref<GstCaps>(all);
}

Sized with_one_size(const GstCaps* caps, const GstStructure* input, bool adds_borders) {
  Ref<GstCaps> first(gst_caps_copy_nth(caps, 0));
  GstStructure* output = gst_caps_get_structure(first.get(), 0);
  int in_width = 1;
  int in_height = 1;
  Ratio in_ratio;
  gst_structure_get(input, "width", G_TYPE_INT, &in_width, "height", G_TYPE_INT, &in_height,
                    nullptr);
  gst_structure_get_fraction(input, kRatio, &in_ratio.top, &in_ratio.bottom);
  Ratio ratio = nearest(output, in_ratio);
  const AspectRatio shape{valid(in_ratio).value() / valid(ratio).value() * in_width / in_height};

  const bool has_both = gst_structure_has_field_typed(output, "width", G_TYPE_INT) &&
                        gst_structure_has_field_typed(output, "height", G_TYPE_INT);
  // The height leads, unless the width that would follow it is not allowed.
  int height = nearest(output, "height", in_height);
  const bool stays = height == in_height && ratio.value() == in_ratio.value();
  const int wanted_width = stays ? in_width : shape.width_for(height, unit_of(output));
  const int width = nearest(output, "width", wanted_width);
  bool is_stretched = has_both;
  if (width != wanted_width) {
    const int wanted_height = shape.height_for(width, unit_of(output));
    height = nearest(output, "height", wanted_height);
    is_stretched = has_both || height != wanted_height;
  }
  if (is_stretched && !adds_borders && (width != in_width || height != in_height)) {
    ratio =
        nearest(output, product(valid(in_ratio), product({in_width, width}, {height, in_height})));
  }
  gst_structure_set(output, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, nullptr);
  if (ratio.top != ratio.bottom || gst_structure_has_field(input, kRatio) ||
      gst_structure_has_field(output, kRatio)) {
    gst_structure_set(output, kRatio, GST_TYPE_FRACTION, ratio.top, ratio.bottom, nullptr);
  }
  const double growth = 1. * width * height / in_width / in_height;
  return {std::move(first), is_stretched ? INFINITY : std::abs(std::log(growth))};
}

bool has_one_size(const GstCaps* caps) {
  std::set<std::pair<int, int>> sizes;
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    int width = 0;
    int height = 0;
    gst_structure_get(gst_caps_get_structure(caps, i), "width", G_TYPE_INT, &width, "height",
                      G_TYPE_INT, &height, nullptr);
    sizes.emplace(width, height);
  }
  return sizes.size() == 1 && sizes.begin()->second != 0;
}

}  // namespace cudagray
