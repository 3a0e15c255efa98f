#include "cuda/stage_timer.hpp"

#include <span>

#include "cuda/call.hpp"

namespace cudagray {

StageTimer::StageTimer(const Context& context, std::size_t most_spans) {
  while (spans_.size() < most_spans) {
    spans_.push_back(
        {make_event(context, cudaEventDefault), make_event(context, cudaEventDefault)});
  }
}

void StageTimer::reset(bool on) {
  on_ = on;
  used_ = 0;
}

void StageTimer::begin(Stage stage, cudaStream_t stream) {
  if (on_) {
    spans_.at(used_).stage = stage;
    record(spans_[used_].begin, stream);
  }
}

void StageTimer::end(cudaStream_t stream) {
  if (on_) {
    record(spans_[used_++].end, stream);
  }
}

FrameTimes StageTimer::read() const {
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

}  // namespace cudagray
