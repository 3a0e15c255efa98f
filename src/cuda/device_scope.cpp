#include "cuda/device_scope.hpp"

#include "cuda/error.hpp"

namespace cudagray {
namespace {

template <typename Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 13000
  check(cudaGetDriverEntryPointByVersion(name, &address, CUDART_VERSION, cudaEnableDefault),
        "cudaGetDriverEntryPointByVersion");
#else
  check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault), "cudaGetDriverEntryPoint");
#endif
  if (address == nullptr) {
    throw std::runtime_error(std::string("the CUDA driver has no ") + name);
  }
  return reinterpret_cast<Function*>(address);
}

}  // namespace

// The runtime cannot restore a context: cudaSetDevice replaces one that the caller created, and
// starts a new one on GPU 0 where the caller had none. So these two come from the driver, whose
// status codes are the runtime's.
struct DeviceScope::ContextApi {
  cudaError_t (*get_current)(void**) = driver_function<cudaError_t(void**)>("cuCtxGetCurrent");
  cudaError_t (*set_current)(void*) = driver_function<cudaError_t(void*)>("cuCtxSetCurrent");
};

const DeviceScope::ContextApi& DeviceScope::context_api() {
  static const ContextApi api;
  return api;
}

DeviceScope::DeviceScope(int device_id) : api_(context_api()) {
  check(api_.get_current(&previous_context_), "cuCtxGetCurrent");
  const cudaError_t status = cudaSetDevice(device_id);
  if (status != cudaSuccess) {
    api_.set_current(previous_context_);
  }
  check(status, "cudaSetDevice");
}

DeviceScope::~DeviceScope() { api_.set_current(previous_context_); }

}  // namespace cudagray
