// Calls into CUDA. A status becomes an exception that names the operation and the reason.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace cudagray {

inline std::string describe_failure(cudaError_t status, std::string_view operation) {
  return std::string(operation) + " failed: " + cudaGetErrorString(status) + " (" +
         cudaGetErrorName(status) + ")";
}

inline void check(cudaError_t status, std::string_view operation) {
  if (status != cudaSuccess) {
    throw std::runtime_error(describe_failure(status, operation));
  }
}

// Finds a driver call that the runtime lacks, without linking the driver. The two have the same
// status codes. `since` is the CUDA version that introduced the call: a driver refuses to look for
// any version above its own, and the toolkit's may well be.
template <typename Function>
Function* driver_function(const char* name, [[maybe_unused]] unsigned since) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &address, since, cudaEnableDefault),
        "cudaGetDriverEntryPointByVersion");
#else
  // These runtimes can ask only for the toolkit's version. The plain symbol is the oldest one.
  if (void* driver = dlopen("libcuda.so.1", RTLD_LAZY)) {
    address = dlsym(driver, name);
  }
#endif
  if (address == nullptr) {
    throw std::runtime_error(std::string("the CUDA driver has no ") + name);
  }
  return reinterpret_cast<Function*>(address);
}

}  // namespace cudagray
