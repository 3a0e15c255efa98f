// The kernel that copies several grey frames at once.
// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include <cuda_runtime.h>

#include "cuda/kernel.hpp"
#include "cuda/launch.hpp"

namespace cudagray {
namespace {

constexpr unsigned kGatherThreads = 256;

// A block takes a row.
__global__ void gather_kernel(Gather args) {
  const unsigned frame = blockIdx.x / args.rows;
  const unsigned row = blockIdx.x % args.rows;
  const std::uint8_t* in = args.in[frame] + row * args.in_stride;
  std::uint8_t* out = args.out[frame] + row * args.row_bytes;
  for (std::size_t byte = threadIdx.x; byte < args.row_bytes; byte += blockDim.x) {
    out[byte] = in[byte];
  }
}

}  // namespace

cudaError_t launch_gather(const Gather& gather, cudaStream_t stream) {
  return queue(gather_kernel, gather.count * gather.rows, kGatherThreads, gather, stream);
}

}  // namespace cudagray
