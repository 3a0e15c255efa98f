#include "core/backend.hpp"

namespace cudagray {

Backend open_backend(BackendChoice choice, int device_id, const std::function<Backend()>& open_gpu,
                     const std::function<void(const char* reason, bool warns)>& on_fallback) {
  if (choice == BackendChoice::kCpu) {
    return {};
  }
  try {
    return open_gpu();
  } catch (const std::runtime_error& error) {
    const auto* no_gpu = dynamic_cast<const NoGpuError*>(&error);
    const bool is_absent = no_gpu != nullptr && no_gpu->cause == NoGpuError::kAbsent;
    if (device_id != kAnyDevice && is_absent) {
      throw std::runtime_error("CUDA device " + std::to_string(device_id) +
                               " does not exist: " + error.what());
    }
    const bool falls_back =
        choice == BackendChoice::kFastest || (choice == BackendChoice::kAuto && no_gpu != nullptr);
    // Whoever names a device means that device, under any choice.
    if (device_id != kAnyDevice || !falls_back) {
      throw;
    }
    on_fallback(error.what(), choice == BackendChoice::kAuto || !is_absent);
    return {};
  }
}

}  // namespace cudagray
