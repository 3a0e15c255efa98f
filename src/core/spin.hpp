#pragma once

#include <hwy/cache_control.h>

#include <chrono>

namespace cudagray {

// About what it costs to put a thread to sleep and to wake it again.
inline constexpr std::chrono::microseconds kLongestSpin(30);

// Returns whether the condition came true within that time.
bool spin_until(auto condition) {
  if (condition()) {
    return true;
  }
  for (const auto end = std::chrono::steady_clock::now() + kLongestSpin;
       std::chrono::steady_clock::now() < end; hwy::Pause()) {
    if (condition()) {
      return true;
    }
  }
  return false;
}

}  // namespace cudagray
