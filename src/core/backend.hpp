// Where frames are converted, and the rule that decides it. No CUDA header is needed here.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "core/thread_pool.hpp"

namespace cudagray {

inline constexpr int kAnyDevice = -1;

// A CUDA context.
struct Context {
  int device_id = kAnyDevice;
  void* handle = nullptr;  // A CUcontext. Null stands for the device's primary context.
  std::shared_ptr<void> owner = nullptr;  // Keeps `handle` alive. The primary context needs none.

  bool operator==(const Context&) const = default;
};

enum class BackendChoice { kAuto, kCuda, kCpu, kFastest };

struct Backend {
  Context context;  // The handle is null on the CPU, and only there.
  std::string device_name = "CPU";
  ThreadLimit threads{};  // For conversion on the CPU, or for copies of pageable memory.
  bool fastest = false;   // Whether it was asked for. If so, a GPU does not get every frame.
  bool waits_for_default_stream = true;

  [[nodiscard]] bool is_cuda() const { return context.handle != nullptr; }
  [[nodiscard]] const char* name() const {
    return !is_cuda() ? "cpu" : fastest ? "fastest" : "cuda";
  }
};

// `device_id` is the user's choice. The choice decides whether a failure of `open_gpu` is an error.
Backend open_backend(BackendChoice choice, int device_id, const std::function<Backend()>& open_gpu,
                     const std::function<void(const char* reason, bool warns)>& on_fallback);

// The failures that `kAuto` answers with the CPU.
struct NoGpuError : std::runtime_error {
  enum Cause { kAbsent, kWrongBuild };  // No driver or no device; none that this build can use.

  NoGpuError(Cause why, const std::string& text) : std::runtime_error(text), cause(why) {}

  Cause cause;
};

Backend open_cuda_backend(const Context& context);

// Page-locked host memory, which keeps its context alive. Throws if the host has none to give.
std::shared_ptr<void> allocate_pinned(const Context& context, std::size_t size);

}  // namespace cudagray
