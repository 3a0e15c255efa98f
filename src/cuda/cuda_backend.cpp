#include "cuda/cuda_backend.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "cuda/context_scope.hpp"
#include "cuda/cuda_converter.hpp"
#include "cuda/error.hpp"
#include "cuda/gray_kernel.hpp"

namespace cudagray {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

int count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary) {
    throw NoGpuError(describe_failure(status, "cudaGetDeviceCount"));
  }
  // CUDA has one code for a missing driver and for an old one.
  if (status == cudaErrorInsufficientDriver) {
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    const std::string failure = describe_failure(status, "cudaGetDeviceCount");
    if (driver == 0) {
      throw NoGpuError("no NVIDIA driver is installed; " + failure);
    }
    throw WrongBuildError(
        "the NVIDIA driver supports CUDA " + version_text(driver) +
        " and this plugin was built with " + version_text(CUDART_VERSION) + "; update the driver" +
        (driver >= 12000 ? ", or rebuild the plugin with CUDA " + std::to_string(driver / 1000)
                         : "") +
        "; " + failure);
  }
  check(status, "cudaGetDeviceCount");
  return count;
}

// Loads the kernel into the current context, which the first frame would otherwise be left to do.
void check_kernel(const cudaDeviceProp& device) {
  const cudaError_t status = load_gray_kernel();
  // The last four concern PTX, which the driver compiles for a GPU that has no machine code.
  constexpr std::array kNoCode = {cudaErrorNoKernelImageForDevice, cudaErrorInvalidDeviceFunction,
                                  cudaErrorUnsupportedPtxVersion,  cudaErrorInvalidPtx,
                                  cudaErrorJitCompilerNotFound,    cudaErrorJitCompilationDisabled};
  if (std::ranges::find(kNoCode, status) == kNoCode.end()) {
    check(status, "cudaFuncGetAttributes");
    return;
  }
  const int architecture = device.major * 10 + device.minor;
  throw WrongBuildError(std::string("this plugin has no code for the ") + device.name +
                        " (compute capability " + std::to_string(device.major) + "." +
                        std::to_string(device.minor) + "); rebuild it with " +
                        (architecture < 75 ? "CUDA 12 and " : "") +
                        "-Dcuda-architectures=" + std::to_string(architecture) + "; " +
                        describe_failure(status, "cudaFuncGetAttributes"));
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(Context context) : context_(std::move(context)) {
    // Creates a primary context now, so that a busy or full GPU fails the start and not a frame.
    const ContextScope scope(context_);
    context_.handle = scope.current();
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, context_.device_id), "cudaGetDeviceProperties");
    device_name_ = properties.name;
    check_kernel(properties);
  }

  const char* name() const override { return "cuda"; }
  const char* device_name() const override { return device_name_.c_str(); }
  std::uint64_t device_allocations() const override { return allocations_; }
  Context context() const override { return context_; }

  std::unique_ptr<Converter> make_converter(const Route& route, Workers& workers) override try {
    return std::make_unique<CudaConverter>(route, workers, allocations_);
  } catch (const std::runtime_error& error) {
    // On a full device, a stream or an event may be the first to fail, and neither has a size.
    throw std::runtime_error(std::string(error.what()) + ", for frames of " +
                             std::to_string(route.shape.bytes()) + " bytes in and " +
                             std::to_string(route.shape.gray().bytes()) + " bytes out");
  }

  std::shared_ptr<void> allocate_pinned(std::size_t size) const override {
    return make_pinned_memory(context_, size);
  }

 private:
  Context context_;
  std::string device_name_;
  std::atomic<std::uint64_t> allocations_ = 0;
};

}  // namespace

std::shared_ptr<Backend> open_cuda_backend(const Context& context) {
  const int count = count_devices();
  if (context.device_id >= count) {
    throw std::runtime_error("CUDA device " + std::to_string(context.device_id) +
                             " does not exist: this machine has " + std::to_string(count) +
                             ", numbered from 0");
  }
  return std::make_shared<CudaBackend>(context);
}

}  // namespace cudagray
