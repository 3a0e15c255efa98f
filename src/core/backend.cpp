#include "core/backend.hpp"

#include "cpu/cpu_backend.hpp"
#include "cuda/cuda_backend.hpp"

namespace cudagray {

std::shared_ptr<Backend> open_backend(BackendChoice choice, int device_id, const Context& context,
                                      const std::function<void(const char* reason)>& on_fallback) {
  if (choice == BackendChoice::kCpu) {
    return open_cpu_backend();
  }
  // Whoever names a device means that device, under `kAuto` too.
  const bool may_fall_back = choice == BackendChoice::kAuto && device_id == kAnyDevice;
  try {
    return open_cuda_backend(context.device_id == kAnyDevice ? Context{0} : context);
  } catch (const NoGpuError& error) {
    if (device_id != kAnyDevice) {
      throw NoGpuError("CUDA device " + std::to_string(device_id) +
                       " does not exist: " + error.what());
    }
    if (!may_fall_back) {
      throw;
    }
    on_fallback(error.what());
  } catch (const WrongBuildError& error) {
    if (!may_fall_back) {
      throw;
    }
    on_fallback(error.what());
  }
  return open_cpu_backend();
}

}  // namespace cudagray
