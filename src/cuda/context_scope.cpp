#include "cuda/context_scope.hpp"

#include "cuda/driver.hpp"

namespace cudagray {

// The runtime cannot restore a context: cudaSetDevice replaces one that the caller created, and
// starts a new one on GPU 0 where the caller had none. So these two come from the driver.
struct ContextScope::ContextApi {
  cudaError_t (*get_current)(void**) = driver_function<cudaError_t(void**)>("cuCtxGetCurrent",
                                                                            4000);
  cudaError_t (*set_current)(void*) = driver_function<cudaError_t(void*)>("cuCtxSetCurrent", 4000);
};

const ContextScope::ContextApi& ContextScope::context_api() {
  static const ContextApi api;
  return api;
}

ContextScope::ContextScope(const Context& context) : api_(context_api()) {
  check(api_.get_current(&previous_context_), "cuCtxGetCurrent");
  if (context.handle != nullptr) {
    check(api_.set_current(context.handle), "cuCtxSetCurrent");
    return;
  }
  const cudaError_t status = cudaSetDevice(context.device_id);
  if (status != cudaSuccess) {
    api_.set_current(previous_context_);
  }
  check(status, "cudaSetDevice");
}

ContextScope::~ContextScope() { api_.set_current(previous_context_); }

void* ContextScope::current() const {
  void* handle = nullptr;
  check(api_.get_current(&handle), "cuCtxGetCurrent");
  return handle;
}

}  // namespace cudagray
