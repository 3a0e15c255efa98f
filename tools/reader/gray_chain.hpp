// The elements from decoded frames to upright grey ones, which keep the size of the first.
#pragma once

#include <optional>

#include "pixel/turn.hpp"
#include "reader/pipeline.hpp"

namespace cudagray {

class GrayChain {
 public:
  // Both arguments must outlive this.
  GrayChain(Pipeline& pipeline, const ReadOptions& options);

  // Completes the chain for a stream that begins with these caps. Any thread may call it, once.
  // Returns the pad that takes the stream.
  Ref<GstPad> complete(const GstCaps* caps, GstVideoOrientationMethod orientation);

  Ref<GstSample> pull();
  [[nodiscard]] bool has_gpu() const;
  // As in "cpu (CPU)": cudatogray's backend, and what has converted frames.
  [[nodiscard]] std::string backend() const;
  [[nodiscard]] std::optional<GstClockTimeDiff> time_left() const;
  [[nodiscard]] std::optional<double> share_done() const;
  [[nodiscard]] Turn pending_turn() const { return options_.on_device ? turn_ : Turn{}; }

 private:
  Pipeline& pipeline_;
  const ReadOptions& options_;
  GstElement* gray_;
  GstElement* filter_;
  GstElement* sink_;
  Turn turn_;
  GstClockTime segment_end_ = GST_CLOCK_TIME_NONE;
  GstClockTime reached_ = GST_CLOCK_TIME_NONE;  // The end of the last frame, in stream time.
};

}  // namespace cudagray
