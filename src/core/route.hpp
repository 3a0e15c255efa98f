// Where a frame is converted, and how `backend=fastest` chooses.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

namespace cudagray {

enum class Memory { kPageable, kPinned, kDevice };
enum class Route { kGpu, kCpu, kCpuThenUpload };

// The CPU would have to copy a pageable frame for the GPU, and converts it in about that time.
// None where it would have to copy the output alone, as either route may then be much the faster.
constexpr std::optional<Route> fastest_route(Memory input, Memory output) {
  if (input == Memory::kPageable) {
    return output == Memory::kDevice ? Route::kCpuThenUpload : Route::kCpu;
  }
  if (input == Memory::kPinned && output == Memory::kPageable) {
    return std::nullopt;
  }
  return Route::kGpu;
}

// Settles that case, which depends on the host as much as on the frame. Each period begins with a
// few frames on either route, and the rest take the one that had the quickest.
class RouteTrial {
 public:
  [[nodiscard]] Route next() const {
    if (frame_ < 2 * kTrialFrames) {
      return frame_ < kTrialFrames ? Route::kGpu : Route::kCpu;
    }
    // The GPU wins a near tie, as it leaves the cores free.
    return on_cpu_ + on_cpu_ / 16 < on_gpu_ ? Route::kCpu : Route::kGpu;
  }

  // How long the frame took on that route.
  void record(std::chrono::nanoseconds time) {
    if (frame_ < 2 * kTrialFrames) {
      std::chrono::nanoseconds& best = frame_ < kTrialFrames ? on_gpu_ : on_cpu_;
      best = frame_ % kTrialFrames == 0 ? time : std::min(best, time);
    }
    if (++frame_ == period_) {
      frame_ = 0;
      period_ = std::min(4 * period_, kLongestPeriod);
    }
  }

 private:
  static constexpr int kTrialFrames = 4;
  static constexpr int kLongestPeriod = 1024;

  int period_ = 64;  // Short at first, as a stream's first frames meet untouched memory.
  int frame_ = 0;
  std::chrono::nanoseconds on_gpu_{};
  std::chrono::nanoseconds on_cpu_{};
};

}  // namespace cudagray
