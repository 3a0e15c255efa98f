#include "core/backend.hpp"

namespace cudagray {

Backend open_backend(BackendChoice choice, int device_id, const Context& context,
                     const std::function<void(const char* reason)>& on_fallback) {
  if (choice == BackendChoice::kCpu) {
    return {};
  }
  try {
    return open_cuda_backend(context.device_id == kAnyDevice ? Context{0} : context);
  } catch (const NoGpuError& error) {
    if (device_id != kAnyDevice && error.cause == NoGpuError::kAbsent) {
      throw std::runtime_error("CUDA device " + std::to_string(device_id) +
                               " does not exist: " + error.what());
    }
    // Whoever names a device means that device, under `kAuto` too.
    if (device_id != kAnyDevice || choice != BackendChoice::kAuto) {
      throw;
    }
    on_fallback(error.what());
    return {};
  }
}

}  // namespace cudagray
