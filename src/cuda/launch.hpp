// What the kernels' files share.
#pragma once

#include <cuda_runtime.h>

#include <bit>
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

// How far a block's loop strides. Fake CUDA runs a block that has a barrier on a single thread.
template <unsigned kThreads>
__device__ int threads_of() {
#ifdef __CUDA_ARCH__
  return kThreads;
#else
  return static_cast<int>(std::min(kThreads, blockDim.x));
#endif
}

// Divides numbers below 2^31 by one that the host knows, in a tenth of the instructions.
class Divisor {
 public:
  struct Result {
    int quotient;
    int remainder;
  };

  explicit Divisor(unsigned divisor)
      : divisor_(divisor),
        shift_(31 + std::bit_width(divisor - 1)),
        factor_(divide_up(1UL << shift_, divisor)) {}

  [[nodiscard]] __device__ Result divide(unsigned number) const {
    const auto quotient = static_cast<unsigned>(std::uint64_t{number} * factor_ >> shift_);
    return {static_cast<int>(quotient), static_cast<int>(number - quotient * divisor_)};
  }

 private:
  unsigned divisor_;
  unsigned shift_;
  unsigned factor_;
};

// The first is for a plain conversion without a crop, and its `out` holds the band's rows alone. It
// has no status, and queues nothing, unless the factor, the format and the rows' width and
// alignment all suit it. The second is for any that scales, and the third for any that does not.
std::optional<cudaError_t> launch_square_kernel(const Conversion& conversion, const InputImage& in,
                                                OutputPlane out, RowRange band,
                                                cudaStream_t stream);
cudaError_t launch_tile_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                               RowRange band, cudaStream_t stream);
cudaError_t launch_turn_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                               RowRange band, cudaStream_t stream);

}  // namespace cudagray
