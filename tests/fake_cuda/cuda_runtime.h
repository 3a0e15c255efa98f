// Shadows the toolkit's header, so that a kernel without barriers or shuffles runs as host C++.
#pragma once

#include <cuda_runtime_api.h>

#include <type_traits>
#include <utility>

#include "fake_cuda/machine.hpp"

inline thread_local uint3 blockIdx;
inline thread_local uint3 threadIdx;
inline thread_local dim3 blockDim;

inline unsigned atomicAdd(unsigned* sum, unsigned value) {
  return std::exchange(*sum, *sum + value);
}

template <typename Argument>
void collect_pointers(std::vector<const void*>& pointers, const Argument& argument) {
  if constexpr (std::is_pointer_v<Argument>) {
    pointers.push_back(argument);
  } else if constexpr (std::is_class_v<Argument>) {
    pointers.push_back(argument.in.data);
    pointers.push_back(argument.out.data);
  }
}

template <typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments...),
                               Arguments... arguments) {
  std::vector<const void*> pointers;
  (collect_pointers(pointers, arguments), ...);
  return fake_cuda::launch(*config, pointers,
                           [=, grid = config->gridDim, block = config->blockDim] {
                             blockDim = block;
                             for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
                               for (threadIdx.x = 0; threadIdx.x < block.x; ++threadIdx.x) {
                                 kernel(arguments...);
                               }
                             }
                           });
}
