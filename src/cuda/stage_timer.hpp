#pragma once

#include <vector>

#include "core/converter.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

// Times queued work between pairs of CUDA events, and adds it up by stage.
class StageTimer {
 public:
  using Stage = std::chrono::nanoseconds FrameTimes::*;

  StageTimer(const Context& context, std::size_t most_spans);

  // Starts a frame. While it is off, the timer makes no CUDA call.
  void reset(bool on);
  [[nodiscard]] bool is_on() const { return on_; }

  // These enclose the work.
  void begin(Stage stage, cudaStream_t stream);
  void end(cudaStream_t stream);

  // Once the streams have finished.
  [[nodiscard]] FrameTimes read() const;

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
