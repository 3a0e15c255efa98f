#include "cuda/green_context.hpp"

#include <cuda.h>

#include "cuda/call.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

#if CUDA_VERSION >= 12040

#define DRIVER_FUNCTION(name) driver_function<decltype(name)>(#name, 12040)

std::optional<Context> make_green_context(const Context& primary) try {
  const ContextScope scope(primary);
  auto* const destroy = DRIVER_FUNCTION(cuGreenCtxDestroy);
  CUdevResource all{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  if (DRIVER_FUNCTION(cuDeviceGetDevResource)(primary.device_id, &all, CU_DEV_RESOURCE_TYPE_SM) !=
          CUDA_SUCCESS ||
      DRIVER_FUNCTION(cuDevResourceGenerateDesc)(&description, &all, 1) != CUDA_SUCCESS ||
      DRIVER_FUNCTION(cuGreenCtxCreate)(&green, description, primary.device_id,
                                        CU_GREEN_CTX_DEFAULT_STREAM) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  std::shared_ptr<void> owner(green, [destroy](CUgreenCtx context) {
    const cudaStreamCaptureMode mode = exchange_capture_mode(cudaStreamCaptureModeRelaxed);
    destroy(context);
    exchange_capture_mode(mode);
  });
  CUcontext handle = nullptr;
  return DRIVER_FUNCTION(cuCtxFromGreenCtx)(&handle, green) == CUDA_SUCCESS
             ? std::optional(Context{primary.device_id, handle, std::move(owner)})
             : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

#else

std::optional<Context> make_green_context(const Context& /*primary*/) { return std::nullopt; }

#endif

}  // namespace cudagray
