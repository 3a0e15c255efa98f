// What `timing=true` tells the application: a message for each frame, and means in `stats`.
#pragma once

#include <gst/gst.h>

#include "core/timing.hpp"

namespace cudagray {

struct FrameTimes {
  StageTimes stages;
  std::chrono::nanoseconds total{};
};

GstMessage* new_timing_message(GstObject* element, GstBuffer* frame, const FrameTimes& times);

class TimingTotals {
 public:
  void add(const FrameTimes& times);
  void write_means(GstStructure* stats) const;

 private:
  FrameTimes sum_;
  guint64 frames_ = 0;
};

}  // namespace cudagray
