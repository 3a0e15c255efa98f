#pragma once

#include "cuda/error.hpp"

namespace cudagray {

// Finds a driver call that the runtime lacks, without linking the driver. The two have the same
// status codes.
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

}  // namespace cudagray
