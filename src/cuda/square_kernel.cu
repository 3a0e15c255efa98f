// The kernel that scales by `area` at factors 2, 3 and 4, with no shared memory.
// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include <cuda_runtime.h>

#include "cuda/gray_row.hpp"
#include "cuda/kernel.hpp"
#include "cuda/launch.hpp"

namespace cudagray {
namespace {

constexpr unsigned kSquareThreads = 128;  // 256 and 512 are slower at factor 4.

// What decoders and most cameras give. Each is three more kernels for every architecture.
template <typename Reader>
constexpr bool kHasSquareKernel = Reader::kPlanes == 1 && Reader::kPixelSize <= 4;

constexpr int kOutputs = 4;  // Of one thread. 8 are slower.

template <int kFactor, typename Reader>
__global__ void square_kernel(Steps<Reader> steps) {
  constexpr int kPixels = kOutputs * kFactor;
  const unsigned index = blockIdx.x * kSquareThreads + threadIdx.x;
  const unsigned groups = static_cast<unsigned>(steps.out.shape.width) / kOutputs;
  const int y = static_cast<int>(index / groups);
  if (y >= steps.out.shape.height) {
    return;
  }
  const Group<Reader, kPixels> group(steps, index % groups);
  GrayRow<Reader, kPixels> loaded[kFactor];
#pragma unroll
  for (int row = 0; row < kFactor; ++row) {
    loaded[row].load(steps, (steps.first_output_row + y) * kFactor + row, group);
  }
  std::uint32_t sums[kOutputs] = {};
#pragma unroll
  for (int row = 0; row < kFactor; ++row) {
    loaded[row].add_up(steps, group, [&](int x, std::uint32_t gray) { sums[x / kFactor] += gray; });
  }
  for (std::uint32_t& sum : sums) {
    sum = mean_of_square<kFactor>(sum);
  }
  write_group(steps.write, sums, [&]<typename Samples>(Samples samples) {
    reinterpret_cast<Samples*>(steps.out.row(y))[group.index] = samples;
  });
}

}  // namespace

std::optional<cudaError_t> launch_square_kernel(const Conversion& conversion, const InputImage& in,
                                                OutputPlane out, RowRange band,
                                                cudaStream_t stream) {
  if (out.shape.width % kOutputs != 0 || !has_fast_alignment(in, out)) {
    return std::nullopt;
  }
  const std::size_t threads = std::size_t{1} * out.shape.width / kOutputs * out.shape.height;
  std::optional<cudaError_t> status;
  with_whole_factor(conversion, [&]<int kFactor>(std::integral_constant<int, kFactor>) {
    with_steps(conversion, in, out, band, [&]<typename Reader>(const Steps<Reader>& steps) {
      if constexpr (kHasSquareKernel<Reader>) {
        status = queue(square_kernel<kFactor, Reader>, divide_up(threads, kSquareThreads),
                       kSquareThreads, steps, stream);
      }
    });
  });
  return status;
}

}  // namespace cudagray
