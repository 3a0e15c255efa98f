#include "caps/reshaping.hpp"

namespace cudagray {
namespace {

constexpr const char* kRatio = "pixel-aspect-ratio";
constexpr const char* kMode = "interlace-mode";

// A crop that does not fit is to fail with its frame, which can say why.
void set_side(GstStructure* input, const char* side, int crop) {
  int whole = G_MAXINT;
  gst_structure_get_int(input, side, &whole);
  gst_structure_set(input, side, G_TYPE_INT, crop > 0 && crop <= whole ? crop : whole, nullptr);
}

void swap_sides(GstStructure* structure) {
  const Ref<GstStructure> before(gst_structure_copy(structure));
  gst_structure_remove_fields(structure, "width", "height", kRatio, nullptr);
  for (const auto& [from, to] : {std::pair{"width", "height"}, {"height", "width"}}) {
    if (const GValue* side = gst_structure_get_value(before.get(), from)) {
      gst_structure_set_value(structure, to, side);
    }
  }
  if (int wide = 0, high = 0;
      gst_structure_get_fraction(before.get(), kRatio, &wide, &high) && wide > 0) {
    gst_structure_set(structure, kRatio, GST_TYPE_FRACTION, high, wide, nullptr);
  }
}

bool can_be(const GstStructure* structure, const char* mode) {
  const Ref<GstStructure> wanted(
      gst_structure_new(gst_structure_get_name(structure), kMode, G_TYPE_STRING, mode, nullptr));
  return gst_structure_can_intersect(structure, wanted.get());
}

}  // namespace

Ref<GstCaps> reshaped(const GstCaps* caps, GstPadDirection side, const Reshaping& reshaping) {
  const bool is_input = side == GST_PAD_SINK;
  Ref<GstCaps> result(gst_caps_copy(caps));
  for (guint i = gst_caps_get_size(caps); i-- > 0;) {
    GstStructure* structure = gst_caps_get_structure(result.get(), i);
    if (reshaping.crop && is_input) {
      set_side(structure, "width", reshaping.crop->width);
      set_side(structure, "height", reshaping.crop->height);
    } else if (reshaping.crop) {
      gst_structure_remove_fields(structure, "width", "height", nullptr);
    }
    if (reshaping.swaps_sides) {
      swap_sides(structure);
    }
    const char* mode = gst_structure_get_string(structure, kMode);
    if (!reshaping.moves_rows || !gst_structure_has_field(structure, kMode) ||
        g_strcmp0(mode, "alternate") == 0) {
      continue;
    }
    if (is_input) {
      gst_structure_remove_field(structure, "field-order");
      gst_structure_set(structure, kMode, G_TYPE_STRING, "progressive", nullptr);
    } else if (can_be(structure, "progressive")) {
      gst_structure_remove_fields(structure, kMode, "field-order", nullptr);
    } else {
      gst_caps_remove_structure(result.get(), i);
    }
  }
  return result;
}

}  // namespace cudagray
