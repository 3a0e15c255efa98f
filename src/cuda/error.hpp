// CUDA's status codes as exceptions that name the operation and the reason.
#pragma once

#include <cuda_runtime_api.h>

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

}  // namespace cudagray
