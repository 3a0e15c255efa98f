// This file also compiles as host C++, for the tests' stand-in runtime and for clang-tidy.
#include "cuda/gray_kernel.hpp"

#include <cuda_runtime.h>

#include "cuda/error.hpp"

namespace cudagray {
namespace {

constexpr unsigned kBlockThreads = 256;

// Aligned, so that it moves in the widest loads and stores that its size allows.
template <unsigned kSize>
struct alignas(kSize % 16 == 0  ? 16
               : kSize % 8 == 0 ? 8
                                : 4) Bytes {
  std::uint32_t words[kSize / 4];

  __device__ std::uint32_t operator[](unsigned index) const {
    return (words[index / 4] >> (index % 4 * 8)) & 0xff;
  }
};

// Each row is `groups` whole groups of pixels, then `singles` pixels. A thread takes one group or
// one single: a thread that looped over a row's last pixels would hold up its whole warp.
struct Job {
  InputPlane in;
  OutputPlane out;
  Weights weights;
  unsigned height;
  unsigned groups;
  unsigned singles;
  unsigned single_blocks;
};

template <unsigned kPixelSize, typename Row>
__device__ std::uint32_t gray_of(const Row& row, std::size_t pixel, const Weights& weights) {
  std::uint32_t sum = weights.bias;
  for (unsigned byte = 0; byte < kPixelSize; ++byte) {
    sum += weights.of_byte[byte] * row[pixel * kPixelSize + byte];
  }
  return sum >> kWeightBits;
}

template <unsigned kPixelSize, unsigned kGroupPixels>
__device__ void convert_single(const Job& job, unsigned index) {
  const unsigned y = index / job.singles;
  const unsigned x = job.groups * kGroupPixels + index % job.singles;
  if (y < job.height) {
    job.out.data[y * job.out.stride + x] =
        gray_of<kPixelSize>(job.in.data + y * job.in.stride, x, job.weights);
  }
}

template <unsigned kPixelSize, unsigned kGroupPixels>
__device__ void convert_group(const Job& job, unsigned index) {
  using Color = Bytes<kGroupPixels * kPixelSize>;
  using Gray = Bytes<kGroupPixels>;
  const unsigned y = index / job.groups;
  const unsigned group = index % job.groups;
  if (y < job.height) {
    const Color color = reinterpret_cast<const Color*>(job.in.data + y * job.in.stride)[group];
    Gray gray{};
    for (unsigned pixel = 0; pixel < kGroupPixels; ++pixel) {
      gray.words[pixel / 4] |= gray_of<kPixelSize>(color, pixel, job.weights) << (pixel % 4 * 8);
    }
    reinterpret_cast<Gray*>(job.out.data + y * job.out.stride)[group] = gray;
  }
}

// The grid is flat because gridDim.y would limit the height to 65,535 blocks.
template <unsigned kPixelSize, unsigned kGroupPixels>
__global__ void gray_kernel(Job job) {
  if (blockIdx.x < job.single_blocks) {
    convert_single<kPixelSize, kGroupPixels>(job, blockIdx.x * kBlockThreads + threadIdx.x);
  } else {
    convert_group<kPixelSize, kGroupPixels>(
        job, (blockIdx.x - job.single_blocks) * kBlockThreads + threadIdx.x);
  }
}

unsigned blocks_for(std::size_t threads_per_row, int height) {
  return (threads_per_row * height + kBlockThreads - 1) / kBlockThreads;
}

}  // namespace

void launch_gray_kernel(InputPlane in, OutputPlane out, FrameShape shape, const Weights& weights,
                        cudaStream_t stream) {
  // 8 is the fastest: see docs/performance.md. 4 suits GStreamer's default stride at any width.
  const unsigned group_pixels = out.is_aligned(8) ? 8 : 4;
  const unsigned groups = has_fast_alignment(in, out) ? shape.width / group_pixels : 0;
  const unsigned singles = shape.width - groups * group_pixels;
  const Job job{.in = in,
                .out = out,
                .weights = weights,
                .height = static_cast<unsigned>(shape.height),
                .groups = groups,
                .singles = singles,
                .single_blocks = blocks_for(singles, shape.height)};

  cudaLaunchConfig_t config{};
  config.gridDim = dim3(job.single_blocks + blocks_for(groups, shape.height));
  config.blockDim = dim3(kBlockThreads);
  config.stream = stream;
  const auto kernel = shape.pixel_size == 3
                          ? (group_pixels == 8 ? gray_kernel<3, 8> : gray_kernel<3, 4>)
                          : (group_pixels == 8 ? gray_kernel<4, 8> : gray_kernel<4, 4>);
  check(cudaLaunchKernelEx(&config, kernel, job), "cudaLaunchKernelEx");
}

}  // namespace cudagray
