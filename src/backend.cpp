#include "backend.hpp"

#include "cpu/cpu_backend.hpp"
#include "cuda/cuda_backend.hpp"

namespace cudagray {

std::shared_ptr<Backend> open_backend(BackendChoice choice, const Context& context,
                                      const std::function<void(const char* reason)>& on_fallback) {
  if (choice == BackendChoice::kCpu) {
    return open_cpu_backend();
  }
  const int device_id = context.device_id;
  try {
    return open_cuda_backend(device_id == kAnyDevice ? Context{0} : context);
  } catch (const NoGpuError& error) {
    // Whoever names a device means that device, under `kAuto` too.
    if (device_id != kAnyDevice) {
      throw NoGpuError("CUDA device " + std::to_string(device_id) +
                       " does not exist: " + error.what());
    }
    if (choice == BackendChoice::kCuda) {
      throw;
    }
    on_fallback(error.what());
    return open_cpu_backend();
  }
}

}  // namespace cudagray
