#include "core/choice.hpp"

#include "core/text.hpp"
#include "cpu/converter.hpp"

namespace cudagray {

Device choose_device(const Policy& policy, const std::function<Device()>& open,
                     const OnFallback& on_fallback) {
  if (policy.backend == Backend::kCpu) {
    return {};
  }
  try {
    return open();
  } catch (const std::runtime_error& error) {
    const auto* no_gpu = dynamic_cast<const NoGpuError*>(&error);
    const bool is_absent = no_gpu != nullptr && no_gpu->cause == NoGpuError::kAbsent;
    if (policy.device_id != kAnyDevice && is_absent) {
      throw std::runtime_error(
          text_of("CUDA device ", policy.device_id, " does not exist: ", error.what()));
    }
    const bool falls_back =
        policy.is_fastest() || (policy.backend == Backend::kAuto && no_gpu != nullptr);
    // Whoever names a device means that device, under any backend.
    if (policy.device_id != kAnyDevice || !falls_back) {
      throw;
    }
    on_fallback(error.what(), policy.is_fastest() && is_absent);
    return {};
  }
}

const char* backend_in_use(const Device& device, const Policy& policy) {
  return !device.is_gpu() ? "cpu" : policy.is_fastest() ? "fastest" : "cuda";
}

std::unique_ptr<FrameConverter> make_converter(const Conversion& conversion, const Device& device,
                                               const Policy& policy,
                                               std::atomic<std::uint64_t>& allocations,
                                               const OnFallback& on_fallback) {
  const bool cpu_may_serve = policy.is_fastest() && conversion.in.on_host();
  try {
    if (device.is_gpu()) {
      return (cpu_may_serve ? make_fastest_converter : make_cuda_converter)(
          conversion, device.context, policy, allocations);
    }
  } catch (const std::runtime_error& error) {
    // On a full device, a stream or an event may be the first to fail, and neither has a size.
    const std::string reason = text_of(error.what(), ", for frames of ", conversion.in.bytes(),
                                       " bytes in and ", conversion.out.bytes(), " bytes out");
    if (!cpu_may_serve || !conversion.out.on_host()) {
      throw std::runtime_error(reason);
    }
    on_fallback(reason.c_str(), false);  // A model may have taken all of the GPU's memory.
  }
  return std::make_unique<CpuConverter>(conversion, policy);
}

}  // namespace cudagray
