// The hardware that converts. No CUDA header is needed here.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

namespace cudagray {

inline constexpr int kAnyDevice = -1;

// A CUDA context.
struct Context {
  int device_id = kAnyDevice;
  void* handle = nullptr;  // A CUcontext. Null stands for the device's primary context.
  std::shared_ptr<void> owner = nullptr;  // Keeps `handle` alive. The primary context needs none.

  bool operator==(const Context&) const = default;
};

struct Device {
  Context context;  // The handle is null on the CPU, and only there.
  std::string name = "CPU";

  [[nodiscard]] bool is_gpu() const { return context.handle != nullptr; }
};

// The failures that `Backend::kAuto` answers with the CPU.
struct NoGpuError : std::runtime_error {
  enum Cause { kAbsent, kWrongBuild };  // No driver or no device; none that this build can use.

  NoGpuError(Cause why, const std::string& text) : std::runtime_error(text), cause(why) {}

  Cause cause;
};

Device open_gpu(const Context& context);

// The calling thread's, or with none the first device's primary context.
Context current_context();

struct Allocation {
  // Memory from CUDA's pools has a device and no handle, and pinned memory has neither.
  Context context;
  const void* end;
};

// The one that holds this byte. None if CUDA does not know the address.
std::optional<Allocation> allocation_at(const void* byte);

// Whether a CUstream of that context is capturing a graph.
bool is_capturing(const Context& context, void* stream);

// Page-locked host memory, which keeps its context alive. Throws if the host has none to give.
std::shared_ptr<void> allocate_pinned(const Context& context, std::size_t size);

}  // namespace cudagray
