// The properties' values, and the geometry that they come to.
#pragma once

#include <gst/video/video.h>

#include "caps/reshaping.hpp"
#include "core/conversion.hpp"
#include "core/policy.hpp"

namespace cudagray {

struct Settings {
  Policy policy{};
  bool timing = false;
  Method method = Method::kBt601;
  InputRange input_range = InputRange::kAuto;
  guint significant_bits = 0;
  ScaleMethod scale_method = ScaleMethod::kArea;
  // A property cannot refuse a value, so frames do if these are neither none nor four.
  std::array<int, 4> crop_numbers{};
  guint crop_count = 0;
  bool add_borders = false;
  guint border_value = 0;
  GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_IDENTITY;
  // What the tags say, by GstTagScope. The stream's own comes before the global one.
  std::array<std::optional<GstVideoOrientationMethod>, 2> tagged{};

  [[nodiscard]] bool follows_tags() const { return direction == GST_VIDEO_ORIENTATION_AUTO; }
  [[nodiscard]] Turn turn() const;
  [[nodiscard]] Reshaping reshaping() const;

  // `picture` is the part of its frame that the crop counts from. Throws if that is no good.
  [[nodiscard]] Geometry geometry(const Rect& picture, const GstVideoInfo& in,
                                  const GstVideoInfo& out) const;
};

}  // namespace cudagray
