// What the kernels' files share.
#pragma once

#include <cuda_runtime.h>

#include <optional>

#include "core/conversion.hpp"

namespace cudagray {

// The grid is flat because gridDim.y would limit the height to 65,535 blocks.
template <typename Arguments>
cudaError_t queue(void (*kernel)(Arguments), unsigned blocks, unsigned threads,
                  const Arguments& arguments, cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(threads);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments);
}

// For a conversion that averages. `out` holds the band's rows alone. The first has no status, and
// queues nothing, unless the factor, the format and the rows' width and alignment all suit it.
std::optional<cudaError_t> launch_square_kernel(const Conversion& conversion, const InputImage& in,
                                                OutputPlane out, RowRange band,
                                                cudaStream_t stream);
cudaError_t launch_tile_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                               RowRange band, cudaStream_t stream);

}  // namespace cudagray
