// Shadows the toolkit's header, so that a kernel without barriers or shuffles runs as host C++.
#pragma once

#include <cuda_runtime_api.h>

#include "standin/standin.hpp"

inline thread_local uint3 blockIdx;
inline thread_local uint3 threadIdx;

template <typename Argument>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Argument),
                               Argument argument) {
  return standin::launch(*config, [=, grid = config->gridDim, block = config->blockDim] {
    for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
      for (threadIdx.x = 0; threadIdx.x < block.x; ++threadIdx.x) {
        kernel(argument);
      }
    }
  });
}
