#pragma once

#include <span>
#include <vector>

#include "core/frame_converter.hpp"
#include "cuda/call.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

// Times queued work between pairs of CUDA events, and adds it up by stage.
class StageTimer {
 public:
  using Stage = std::chrono::nanoseconds FrameTimes::*;

  StageTimer(const Context& context, std::size_t most_spans) {
    while (spans_.size() < most_spans) {
      spans_.push_back(
          {make_event(context, cudaEventDefault), make_event(context, cudaEventDefault)});
    }
  }

  // Starts a frame. While it is off, the timer makes no CUDA call.
  void reset(bool on) {
    on_ = on;
    used_ = 0;
  }
  [[nodiscard]] bool is_on() const { return on_; }

  // These two enclose the work.
  void begin(Stage stage, cudaStream_t stream) {
    if (on_) {
      spans_.at(used_).stage = stage;
      record(spans_[used_].begin, stream);
    }
  }
  void end(cudaStream_t stream) {
    if (on_) {
      record(spans_[used_++].end, stream);
    }
  }

  // Once the streams have finished.
  [[nodiscard]] FrameTimes read() const {
    FrameTimes times;
    for (const Span& span : std::span(spans_).first(used_)) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, span.begin.get(), span.end.get()),
            "cudaEventElapsedTime");
      times.*span.stage += std::chrono::round<std::chrono::nanoseconds>(
          std::chrono::duration<double, std::milli>(milliseconds));
    }
    return times;
  }

 private:
  struct Span {
    Event begin;
    Event end;
    Stage stage = nullptr;
  };

  std::vector<Span> spans_;
  std::size_t used_ = 0;
  bool on_ = false;
};

}  // namespace cudagray
