#pragma once

#include <chrono>

namespace cudagray {

using Clock = std::chrono::steady_clock;

// How long each stage of a frame was busy. Stages overlap, so they need not add up to its time.
struct StageTimes {
  std::chrono::nanoseconds upload{};
  std::chrono::nanoseconds kernel{};
  std::chrono::nanoseconds download{};
};

}  // namespace cudagray
