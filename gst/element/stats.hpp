// What the element tells the application of its work: the `stats` property and the timing message.
#pragma once

#include <gst/gst.h>

#include "core/converter.hpp"

namespace cudagray {

struct Stats {
  std::string backend = "none";
  std::string device_name = "none";
  guint64 frames_converted = 0;
  guint64 frames_timed = 0;
  FrameTimes sum{};

  // `times` is null for a frame that was not timed.
  void count_frame(const FrameTimes* times);
  [[nodiscard]] GstStructure* as_structure(guint64 device_allocations) const;
};

GstMessage* new_timing_message(GstObject* element, GstBuffer* frame, const FrameTimes& times);

}  // namespace cudagray
