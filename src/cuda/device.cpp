// Finds out whether this build can use a GPU, and if not, why.
#include <algorithm>
#include <array>

#include "cuda/call.hpp"
#include "cuda/kernel.hpp"
#include "cuda/pointers.hpp"
#include "cuda/resources.hpp"

namespace cudagray {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

int count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary) {
    throw NoGpuError(NoGpuError::kAbsent, describe_failure(status, "cudaGetDeviceCount"));
  }
  // CUDA has one code for a missing driver and for an old one.
  if (status == cudaErrorInsufficientDriver) {
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    const std::string failure = describe_failure(status, "cudaGetDeviceCount");
    if (driver == 0) {
      throw NoGpuError(NoGpuError::kAbsent, "no NVIDIA driver is installed; " + failure);
    }
    throw NoGpuError(
        NoGpuError::kWrongBuild,
        "the NVIDIA driver supports CUDA " + version_text(driver) +
            " and cudagray was built with " + version_text(CUDART_VERSION) + "; update the driver" +
            (driver >= 12000 ? ", or rebuild cudagray with CUDA " + std::to_string(driver / 1000)
                             : "") +
            "; " + failure);
  }
  check(status, "cudaGetDeviceCount");
  return count;
}

// Loads the kernel into the current context, which the first frame would otherwise be left to do.
void check_kernel(const cudaDeviceProp& device) {
  const cudaError_t status = load_kernel();
  // The last four concern PTX, which the driver compiles for a GPU that has no machine code.
  constexpr std::array kNoCode = {cudaErrorNoKernelImageForDevice, cudaErrorInvalidDeviceFunction,
                                  cudaErrorUnsupportedPtxVersion,  cudaErrorInvalidPtx,
                                  cudaErrorJitCompilerNotFound,    cudaErrorJitCompilationDisabled};
  if (std::ranges::find(kNoCode, status) == kNoCode.end()) {
    check(status, "cudaFuncGetAttributes");
    return;
  }
  const int architecture = device.major * 10 + device.minor;
  throw NoGpuError(NoGpuError::kWrongBuild,
                   std::string("this build of cudagray has no code for the ") + device.name +
                       " (compute capability " + std::to_string(device.major) + "." +
                       std::to_string(device.minor) + "); rebuild it with " +
                       (architecture < 75 ? "CUDA 12 and " : "") +
                       "-Dcuda-architectures=" + std::to_string(architecture) + "; " +
                       describe_failure(status, "cudaFuncGetAttributes"));
}

}  // namespace

Device open_gpu(const Context& context) {
  const int count = count_devices();
  if (context.device_id >= count) {
    throw std::runtime_error("CUDA device " + std::to_string(context.device_id) +
                             " does not exist: this machine has " + std::to_string(count) +
                             ", numbered from 0");
  }
  // Creates a primary context now, so that a busy or full GPU fails the start and not a frame.
  const ContextScope scope(context);
  const Context current{context.device_id, ContextScope::current(), context.owner};
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, context.device_id), "cudaGetDeviceProperties");
  check_kernel(properties);
  return {current, properties.name};
}

// Each of these two may be a program's first CUDA call. Counting explains a missing or old driver.
Context current_context() try {
  Context context{0, ContextScope::current()};
  check(cudaGetDevice(&context.device_id), "cudaGetDevice");
  return context;
} catch (const std::runtime_error&) {
  count_devices();
  throw;
}

std::optional<Allocation> allocation_at(const void* byte) try {
  return query_allocation(byte);
} catch (const std::runtime_error&) {
  count_devices();
  throw;
}

bool is_capturing(const Context& context, void* stream) {
  const ContextScope scope(context);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &status), "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace cudagray
