#pragma once

#include <memory>

namespace cudagray {

inline constexpr int kAnyDevice = -1;

// A CUDA context, in terms that need no CUDA header.
struct Context {
  int device_id = kAnyDevice;
  void* handle = nullptr;  // A CUcontext. Null stands for the device's primary context.
  std::shared_ptr<void> owner = nullptr;  // Keeps `handle` alive. The primary context needs none.

  bool operator==(const Context&) const = default;
};

}  // namespace cudagray
