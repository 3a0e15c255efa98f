// This file also compiles as host C++, for the tests' stand-in runtime and for clang-tidy.
#include "cuda/gray_kernel.hpp"

#include <cuda_runtime.h>

#include <array>

#include "core/rounding.hpp"
#include "cuda/error.hpp"

namespace cudagray {
namespace {

constexpr unsigned kBlockThreads = 256;

// A row of luma is too few bytes for a thread to keep the memory busy.
template <int kPixelSize>
constexpr unsigned kGroupRows = kPixelSize <= 2 ? 2 : 1;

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
template <int kPixelSize>
struct Job {
  InputPlane in;
  OutputPlane out;
  FormulaOf<kPixelSize> formula;
  unsigned height;
  unsigned groups;
  unsigned singles;
  unsigned single_blocks;
};

template <int kPixelSize, unsigned kGroupPixels>
__device__ void convert_single(const Job<kPixelSize>& job, unsigned index) {
  const unsigned y = index / job.singles;
  const unsigned x = job.groups * kGroupPixels + index % job.singles;
  if (y < job.height) {
    job.out.data[y * job.out.stride + x] =
        gray_of<kPixelSize>(job.in.data + y * job.in.stride, x, job.formula);
  }
}

template <int kPixelSize, unsigned kGroupPixels>
__device__ void convert_group(const Job<kPixelSize>& job, unsigned index) {
  using Color = Bytes<kGroupPixels * kPixelSize>;
  using Gray = Bytes<kGroupPixels>;
  constexpr unsigned kRows = kGroupRows<kPixelSize>;
  const unsigned top = index / job.groups * kRows;
  const unsigned group = index % job.groups;
  if (top >= job.height) {
    return;
  }
  // An odd last row is converted twice, so that no branch stands between the loads.
  const auto y = [&](unsigned row) { return top + row < job.height ? top + row : top; };
  Color colors[kRows];
  for (unsigned row = 0; row < kRows; ++row) {
    colors[row] = reinterpret_cast<const Color*>(job.in.data + y(row) * job.in.stride)[group];
  }
  for (unsigned row = 0; row < kRows; ++row) {
    Gray gray{};
    for (unsigned pixel = 0; pixel < kGroupPixels; ++pixel) {
      gray.words[pixel / 4] |= gray_of<kPixelSize>(colors[row], pixel, job.formula)
                               << (pixel % 4 * 8);
    }
    reinterpret_cast<Gray*>(job.out.data + y(row) * job.out.stride)[group] = gray;
  }
}

// The grid is flat because gridDim.y would limit the height to 65,535 blocks.
template <int kPixelSize, unsigned kGroupPixels>
__global__ void gray_kernel(Job<kPixelSize> job) {
  if (blockIdx.x < job.single_blocks) {
    convert_single<kPixelSize, kGroupPixels>(job, blockIdx.x * kBlockThreads + threadIdx.x);
  } else {
    convert_group<kPixelSize, kGroupPixels>(
        job, (blockIdx.x - job.single_blocks) * kBlockThreads + threadIdx.x);
  }
}

unsigned blocks_for(std::size_t threads_per_row, unsigned rows) {
  return divide_up(threads_per_row * rows, kBlockThreads);
}

template <int kPixelSize>
void launch(InputPlane in, OutputPlane out, FrameShape shape, const Formula& formula,
            cudaStream_t stream) {
  // These are the fastest: see docs/performance.md. 4 suits GStreamer's default stride at any
  // width.
  constexpr unsigned kWide = kPixelSize == 1 ? 16 : 8;
  const unsigned group_pixels = out.is_aligned(kWide) ? kWide : 4;
  const unsigned groups = has_fast_alignment(in, out) ? shape.width / group_pixels : 0;
  const unsigned singles = shape.width - groups * group_pixels;
  const Job<kPixelSize> job{.in = in,
                            .out = out,
                            .formula = std::get<FormulaOf<kPixelSize>>(formula),
                            .height = static_cast<unsigned>(shape.height),
                            .groups = groups,
                            .singles = singles,
                            .single_blocks = blocks_for(singles, shape.height)};

  cudaLaunchConfig_t config{};
  config.gridDim =
      dim3(job.single_blocks + blocks_for(groups, divide_up(shape.height, kGroupRows<kPixelSize>)));
  config.blockDim = dim3(kBlockThreads);
  config.stream = stream;
  const auto kernel =
      group_pixels == kWide ? gray_kernel<kPixelSize, kWide> : gray_kernel<kPixelSize, 4>;
  check(cudaLaunchKernelEx(&config, kernel, job), "cudaLaunchKernelEx");
}

}  // namespace

// Every instance has the same architectures.
cudaError_t load_gray_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(gray_kernel<3, 8>));
}

void launch_gray_kernel(InputPlane in, OutputPlane out, FrameShape shape, const Formula& formula,
                        cudaStream_t stream) {
  constexpr std::array kByPixelSize = {launch<1>, launch<2>, launch<3>, launch<4>};
  kByPixelSize[shape.pixel_size - 1](in, out, shape, formula, stream);
}

}  // namespace cudagray
