#pragma once

#include "core/device.hpp"
#include "core/thread_pool.hpp"

namespace cudagray {

enum class Backend { kAuto, kCuda, kCpu, kFastest };

// What the user asks of the hardware. None of it changes a byte of the output.
struct Policy {
  Backend backend = Backend::kAuto;
  int device_id = kAnyDevice;
  ThreadLimit threads{};  // For conversion on the CPU, or for copies of pageable memory.
  bool waits_for_default_stream = true;
  bool geometry_may_change = false;  // So a converter keeps the memory for any.

  // If so, a GPU does not get every frame.
  [[nodiscard]] bool is_fastest() const { return backend == Backend::kFastest; }
};

}  // namespace cudagray
