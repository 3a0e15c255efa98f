// Shadows the toolkit's header, so that kernels run as host C++, one thread after another. One that
// has a barrier runs in blocks of a single thread, so its loops must stride by blockDim.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <type_traits>
#include <utility>

#include "fake_cuda/machine.hpp"

inline thread_local uint3 blockIdx;
inline thread_local uint3 threadIdx;
inline thread_local dim3 blockDim;

inline unsigned atomicAdd(unsigned* sum, unsigned value) {
  return std::exchange(*sum, *sum + value);
}

struct ThreadWouldWait {};

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's names.
inline void __syncthreads() {
  if (blockDim.x > 1) {
    throw ThreadWouldWait();
  }
}

inline float __saturatef(float value) { return std::clamp(value, 0.F, 1.F); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }

inline unsigned __umulhi(unsigned one, unsigned other) { return 1UL * one * other >> 32; }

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
  } else if constexpr (requires { Argument::kMostFrames; }) {
    pointers.insert(pointers.end(), argument.in, argument.in + argument.count);
    pointers.insert(pointers.end(), argument.out, argument.out + argument.count);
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
  const auto run = [=, grid = config->gridDim](dim3 block) {
    blockDim = block;
    for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
      for (threadIdx.x = 0; threadIdx.x < block.x; ++threadIdx.x) {
        kernel(arguments...);
      }
    }
  };
  return fake_cuda::launch(*config, pointers, [=, block = config->blockDim] {
    // A GPU keeps denormals, but another library in the process may have the CPU flush them.
    std::fesetenv(FE_DFL_ENV);
    try {
      run(block);
    } catch (const ThreadWouldWait&) {
      run(dim3(1));
    }
  });
}
