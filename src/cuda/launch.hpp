// What the kernels' files share.
#pragma once

#include <cuda_runtime.h>

#include "core/conversion.hpp"
#include "cuda/call.hpp"

namespace cudagray {

// The grid is flat because gridDim.y would limit the height to 65,535 blocks.
template <typename Job>
void queue(void (*kernel)(Job), unsigned blocks, unsigned threads, const Job& job,
           cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(threads);
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, kernel, job), "cudaLaunchKernelEx");
}

// For a conversion that averages. `out` holds the band's rows alone. The first returns false, and
// queues nothing, unless the factor, the format and the rows' width and alignment all suit it.
bool launch_square_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                          RowRange band, cudaStream_t stream);
void launch_tile_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                        RowRange band, cudaStream_t stream);

}  // namespace cudagray
