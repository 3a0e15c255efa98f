// Live streams, each in a pipeline of its own.
#pragma once

#include <chrono>
#include <deque>

#include "bench/pipeline.hpp"

// A source with no frames to spare: it drops one that is not taken before the next is captured.
class Camera {
 public:
  using Clock = std::chrono::steady_clock;

  Camera(const Setup& setup, Size size, Ring& frames);
  ~Camera();

  // Returns at once.
  void start(Clock::time_point first, Clock::duration period, int frames);
  // For each frame that was not dropped, the microseconds from its capture until the sink had it.
  const std::vector<double>& finish();

 private:
  void feed();

  cudagray::Ref<GstElement> pipeline_;
  cudagray::Ref<GstElement> source_;
  Ring& frames_;
  Signal started_;
  Signal finished_;
  bool has_pushed_ = false;
  Clock::time_point captured_;
  Clock::duration period_{};
  int frames_left_ = 0;
  std::vector<double> latencies_;
};

using Cameras = std::deque<Camera>;

struct Footage {
  int dropped;
  double median;  // Of the latencies.
  double slow;    // Their 99th percentile.
  double cores;   // That the process kept busy.
};

// The first `count` cameras, with their captures spread evenly over a frame's time.
Footage film(Cameras& cameras, int count, int rate, int frames);
