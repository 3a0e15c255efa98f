#pragma once

#include "core/frame_converter.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

// Waits for the GPU. Spinning is prompt but takes a core, and a sleep ends late enough to slow a
// lone frame. So this spins for as long as the work should take, and sleeps if it takes longer.
class Waiter {
 public:
  explicit Waiter(const Context& context);

  // The time from now in which the waits that follow may spin.
  void expect(Clock::duration time) {
    spins_ = time > Clock::duration();
    spins_until_ = Clock::now() + time;
  }

  // Synchronizes with the work that the stream has now, as cudaStreamSynchronize would.
  void wait(cudaStream_t stream) const;
  // For an event that was recorded on `stream`. A sleep lasts for all of that stream's work.
  void wait(const Event& event, cudaStream_t stream) const;

 private:
  void spin_then_sleep(auto is_done, cudaStream_t stream) const;

  Event wakes_sleeper_;
  bool spins_ = false;
  Clock::time_point spins_until_;
};

bool has_happened(const Event& event);

}  // namespace cudagray
