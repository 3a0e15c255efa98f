// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include "cuda/kernel.hpp"

#include <cuda_runtime.h>

#include "cuda/call.hpp"
#include "pixel/formula.hpp"

namespace cudagray {
namespace {

constexpr unsigned kBlockThreads = 256;  // 128 are no faster, and 512 slower.

// A thread keeps the memory busy with 24 or 32 bytes in flight. Fewer and more are both slower, and
// neither dp2a nor cache hints gain anything then. Luma takes its bytes from two rows.
template <typename Steps>
constexpr unsigned kGroupRows = Steps::kPixelSize <= 2 ? 2 : 1;
template <typename Steps>
constexpr unsigned kWideGroup = Steps::kPixelSize == 1 ? 16 : 8;
constexpr unsigned kNarrowGroup = 4;  // Suits GStreamer's default stride at any width.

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

template <unsigned kSize>
__device__ void write(Bytes<kSize>& zeroed, std::size_t x, std::uint32_t gray) {
  zeroed.words[x / 4] |= gray << (x % 4 * 8);
}

// Each row is `groups` whole groups of pixels, then `singles` pixels. A thread takes one group or
// one single: a thread that looped over a row's last pixels would hold up its whole warp.
template <typename Steps>
struct Job {
  InputPlane in;
  OutputPlane out;
  Steps steps;
  unsigned height;
  unsigned groups;
  unsigned singles;
  unsigned single_blocks;
};

template <unsigned kGroupPixels, typename Steps>
__device__ void convert_single(const Job<Steps>& job, unsigned index) {
  const unsigned y = index / job.singles;
  const unsigned x = job.groups * kGroupPixels + index % job.singles;
  if (y < job.height) {
    job.steps(job.in.data + y * job.in.stride, job.out.data + y * job.out.stride, x);
  }
}

template <unsigned kGroupPixels, typename Steps>
__device__ void convert_group(const Job<Steps>& job, unsigned index) {
  using Color = Bytes<kGroupPixels * Steps::kPixelSize>;
  using Gray = Bytes<kGroupPixels>;
  constexpr unsigned kRows = kGroupRows<Steps>;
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
      job.steps(colors[row], gray, pixel);
    }
    reinterpret_cast<Gray*>(job.out.data + y(row) * job.out.stride)[group] = gray;
  }
}

// The grid is flat because gridDim.y would limit the height to 65,535 blocks.
template <unsigned kGroupPixels, typename Steps>
__global__ void gray_kernel(Job<Steps> job) {
  if (blockIdx.x < job.single_blocks) {
    convert_single<kGroupPixels>(job, blockIdx.x * kBlockThreads + threadIdx.x);
  } else {
    convert_group<kGroupPixels>(job,
                                (blockIdx.x - job.single_blocks) * kBlockThreads + threadIdx.x);
  }
}

unsigned blocks_for(std::size_t threads_per_row, unsigned rows) {
  return divide_up(threads_per_row * rows, kBlockThreads);
}

template <typename Steps>
void launch(InputPlane in, OutputPlane out, const Steps& steps, cudaStream_t stream) {
  constexpr unsigned kWide = kWideGroup<Steps>;
  const PlaneShape shape = out.shape;
  const unsigned group_pixels = out.is_aligned(kWide) ? kWide : kNarrowGroup;
  const unsigned groups = has_fast_alignment(in, out) ? shape.width / group_pixels : 0;
  const unsigned singles = shape.width - groups * group_pixels;
  const Job<Steps> job{.in = in,
                       .out = out,
                       .steps = steps,
                       .height = static_cast<unsigned>(shape.height),
                       .groups = groups,
                       .singles = singles,
                       .single_blocks = blocks_for(singles, shape.height)};

  cudaLaunchConfig_t config{};
  config.gridDim =
      dim3(job.single_blocks + blocks_for(groups, divide_up(shape.height, kGroupRows<Steps>)));
  config.blockDim = dim3(kBlockThreads);
  config.stream = stream;
  const auto kernel =
      group_pixels == kWide ? gray_kernel<kWide, Steps> : gray_kernel<kNarrowGroup, Steps>;
  check(cudaLaunchKernelEx(&config, kernel, job), "cudaLaunchKernelEx");
}

}  // namespace

// Every instance has the same architectures.
cudaError_t load_kernel() {
  const auto kernel = gray_kernel<8, Steps<RgbReader<3>, SameLevels>>;
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel));
}

void launch_kernel(const Conversion& conversion, InputPlane in, OutputPlane out, RowRange band,
                   cudaStream_t stream) {
  in = in.part(conversion.input_rows(band));
  std::visit([&](const auto& steps) { launch(in, out.part(band), steps, stream); },
             formula_for(conversion));
}

}  // namespace cudagray
