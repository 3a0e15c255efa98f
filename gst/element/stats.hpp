// What the element tells the application of its work: the `stats` property and the timing message.
#pragma once

#include <gst/gst.h>

#include <optional>

#include "core/frame_converter.hpp"

namespace cudagray {

struct Stats {
  std::string backend = "none";
  std::string device_name = "none";
  guint64 frames_converted = 0;
  std::array<guint64, 3> frames_by_route{};
  guint64 frames_timed = 0;
  FrameTimes sum{};

  // A frame that passes unchanged has no `route`, and one that was not timed has no `times`.
  void count_frame(std::optional<Route> route, const FrameTimes* times);
  [[nodiscard]] std::string describe_routes() const;
  [[nodiscard]] GstStructure* as_structure(guint64 device_allocations) const;
};

GstMessage* new_timing_message(GstObject* element, GstBuffer* frame, const FrameTimes& times);

}  // namespace cudagray
