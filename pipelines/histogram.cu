// The application's own kernel, for device-pointer.cpp. It has a file of its own because nvcc
// rejects GStreamer's compiler flags.
#include "histogram.hpp"

#include <cuda_runtime.h>

// A block takes a row.
__global__ void count_kernel(const std::uint8_t* gray, int pitch, int width, unsigned* bins) {
  const std::uint8_t* row = gray + static_cast<std::size_t>(blockIdx.x) * pitch;
  for (std::int64_t x = threadIdx.x; x < width; x += blockDim.x) {
    atomicAdd(&bins[row[x]], 1);
  }
}

cudaError_t count_levels(const std::uint8_t* gray, int pitch, int width, int height,
                         unsigned* bins) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(height);
  config.blockDim = dim3(256);
  const cudaError_t status = cudaMemsetAsync(bins, 0, 256 * sizeof *bins);
  return status != cudaSuccess
             ? status
             : cudaLaunchKernelEx(&config, count_kernel, gray, pitch, width, bins);
}
