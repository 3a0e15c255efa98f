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

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's names.
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const unsigned long bytes = 0x100000000UL * high + low;
  const auto pick = [&](int place) {
    return static_cast<unsigned>(bytes >> (selectors >> 4 * place & 7) * 8 & 0xff) << 8 * place;
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

inline unsigned __dp2a_lo(unsigned words, unsigned bytes, unsigned sum) {
  return sum + (words & 0xffff) * (bytes & 0xff) + (words >> 16) * (bytes >> 8 & 0xff);
}

inline unsigned __dp2a_hi(unsigned words, unsigned bytes, unsigned sum) {
  return __dp2a_lo(words, bytes >> 16, sum);
}
// NOLINTEND(bugprone-reserved-identifier)

template <typename Argument>
void collect_pointers(std::vector<const void*>& pointers, const Argument& argument) {
  if constexpr (std::is_pointer_v<Argument>) {
    pointers.push_back(argument);
  } else if constexpr (std::is_class_v<Argument>) {
    for (const auto& plane : argument.in) {
      pointers.push_back(plane.data);
    }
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
