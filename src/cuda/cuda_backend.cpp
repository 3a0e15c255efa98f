#include "cuda/cuda_backend.hpp"

#include <atomic>
#include <utility>

#include "cuda/cuda_converter.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/error.hpp"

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
    throw std::runtime_error("the NVIDIA driver supports CUDA " + version_text(driver) +
                             " and this plugin was built with " + version_text(CUDART_VERSION) +
                             "; " + failure);
  }
  check(status, "cudaGetDeviceCount");
  return count;
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device_id) : device_id_(device_id) {
    // Creates the context now, so that a busy or full GPU fails the start and not a frame.
    const DeviceScope scope(device_id);
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device_id), "cudaGetDeviceProperties");
    device_name_ = properties.name;
  }

  const char* name() const override { return "cuda"; }
  const char* device_name() const override { return device_name_.c_str(); }
  std::uint64_t device_allocations() const override { return allocations_; }

  std::unique_ptr<Converter> make_converter(FrameShape shape) override {
    DeviceImage color = allocate_image(shape);
    DeviceImage gray = allocate_image(shape.gray());
    return std::make_unique<CudaConverter>(device_id_, shape, std::move(color), std::move(gray));
  }

  std::shared_ptr<void> allocate_pinned(std::size_t size) const override {
    return make_pinned_memory(device_id_, size);
  }

 private:
  DeviceImage allocate_image(FrameShape shape) {
    DeviceImage image(device_id_, shape);
    ++allocations_;
    return image;
  }

  int device_id_;
  std::string device_name_;
  std::atomic<std::uint64_t> allocations_ = 0;
};

}  // namespace

std::shared_ptr<Backend> open_cuda_backend(int device_id) {
  const int count = count_devices();
  if (device_id >= count) {
    throw std::runtime_error("CUDA device " + std::to_string(device_id) +
                             " does not exist: this machine has " + std::to_string(count) +
                             ", numbered from 0");
  }
  return std::make_shared<CudaBackend>(device_id);
}

}  // namespace cudagray
