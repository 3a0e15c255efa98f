// The kernel that scales by `area` between any sizes.
// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include <cuda_runtime.h>

#include "cuda/gray_row.hpp"
#include "cuda/kernel.hpp"
#include "cuda/launch.hpp"

namespace cudagray {
namespace {

constexpr unsigned kTileThreads = 128;  // 64 are no faster, and 256 slower.
template <typename Reader>
constexpr int kTileGroup = kBytesRead<Reader> < 8 ? 8 : 4;
// The rows that a thread loads before it reads any, to keep the memory busy. Five serve a factor of
// up to 4 at once.
template <typename Reader>
constexpr int kRowsInFlight = Reader::kMargin > 0       ? 1
                              : kBytesRead<Reader> <= 2 ? 5
                                                        : 2;

__device__ int thread() { return static_cast<int>(threadIdx.x); }
__device__ int threads() { return static_cast<int>(blockDim.x); }

// A block makes `block_width` pixels of one output row.
template <typename Reader>
struct TileArguments : Steps<Reader> {
  Mean mean;
  unsigned blocks_in_a_row;
  int block_width;
  int grouped_width;  // The input columns that can be loaded in groups.
};

template <typename Reader>
__device__ void sum_group_down(const TileArguments<Reader>& args, const Span& rows, int left,
                               std::uint32_t* columns) {
  constexpr int kPixels = kTileGroup<Reader>;
  const Group<Reader, kPixels> group(args, static_cast<unsigned>(left) / kPixels);
  Packed<std::uint32_t, 4 * kPixels> sums{};
  for (int y = rows.begin; y < rows.end; y += kRowsInFlight<Reader>) {
    GrayRow<Reader, kPixels> loaded[kRowsInFlight<Reader>];
#pragma unroll
    for (int row = 0; row < kRowsInFlight<Reader>; ++row) {
      loaded[row].load(args, y + row < rows.end ? y + row : y, group);
    }
#pragma unroll
    for (int row = 0; row < kRowsInFlight<Reader>; ++row) {
      if (y + row < rows.end) {
        const std::uint32_t weight = rows.weight(y + row);
        loaded[row].add_up(args, group,
                           [&](int x, std::uint32_t gray) { sums.words[x] += weight * gray; });
      }
    }
  }
  *reinterpret_cast<decltype(sums)*>(columns) = sums;
}

// The input columns from `left` up to `right`, each summed down the rows under one output row.
template <typename Column, typename Reader>
__device__ void sum_down(const TileArguments<Reader>& args, const Span& rows, int left, int right,
                         Column* columns) {
  int grouped = left;
  if constexpr (std::same_as<Column, std::uint32_t>) {
    constexpr int kPixels = kTileGroup<Reader>;
    grouped = clamped(args.grouped_width, left, right);
    for (int x = left + thread() * kPixels; x < grouped; x += threads() * kPixels) {
      sum_group_down(args, rows, x, columns + (x - left));
    }
  }
  for (int x = grouped + thread(); x < right; x += threads()) {
    Column sum = 0;
    for (int y = rows.begin; y < rows.end; ++y) {
      sum += Column{rows.weight(y)} * args.gray_at(x, args.top_for(y));
    }
    columns[x - left] = sum;
  }
}

// Output pixels from `begin` up to `end` of row `y`, from the sums of the columns from `left` on.
template <typename Sum, typename Column, typename Reader>
__device__ void sum_across(const TileArguments<Reader>& args, int y, int begin, int end,
                           const Column* columns, int left, Sum earlier_tiles) {
  std::uint8_t* row = args.out.row(y);
#pragma unroll 1
  for (int x = begin + thread(); x < end; x += threads()) {
    const Span span(args.across, x);
    const int from = sizeof(Sum) > 4 && left > span.begin ? left : span.begin;
    args.write(row, x,
               args.mean(earlier_tiles + span.sum<Sum>(columns + (from - left), from, span.end)));
  }
}

// Threads sum a tile's columns down, into shared memory, and then sum those across. A block has one
// tile, unless it makes a single pixel that is wider than that.
template <typename Column, typename Reader>
__global__ void tile_kernel(TileArguments<Reader> args) {
  constexpr int kTileWidth = kTileThreads * kTileGroup<Reader>;
  alignas(16) __shared__ Column columns[kTileWidth];
  const int y = static_cast<int>(blockIdx.x / args.blocks_in_a_row);
  const int begin = static_cast<int>(blockIdx.x % args.blocks_in_a_row) * args.block_width;
  const int end = clamped(begin + args.block_width, 0, args.out.shape.width);
  const Span rows(args.down, args.first_output_row + y);
  const Span all(args.across, begin, end - begin);
  std::uint64_t earlier_tiles = 0;
  for (int left = all.begin & -kTileGroup<Reader>;; left += kTileWidth) {
    const int right = clamped(left + kTileWidth, 0, all.end);
    sum_down(args, rows, left, right, columns);
    __syncthreads();
    if (right == all.end) {
      const bool is_plain = args.mean.is_narrow && left <= all.begin;
      return is_plain
                 ? sum_across<std::uint32_t>(args, y, begin, end, columns, left, 0)
                 : sum_across<std::uint64_t>(args, y, begin, end, columns, left, earlier_tiles);
    }
    if (threadIdx.x == 0) {
      const int from = all.begin > left ? all.begin : left;
      earlier_tiles += all.sum<std::uint64_t>(columns + (from - left), from, right);
    }
    __syncthreads();
  }
}

template <typename Reader>
cudaError_t launch_tiles(const Steps<Reader>& steps, std::uint64_t white, cudaStream_t stream) {
  constexpr std::size_t kGroup = kTileGroup<Reader>;
  constexpr std::size_t kTileWidth = kTileThreads * kGroup;
  // A tile begins at a whole group, and its first and last columns may be covered in part.
  const std::size_t fit = (kTileWidth - kGroup) * steps.across.in_units / steps.across.out_units;
  const std::size_t width = steps.out.shape.width;
  const unsigned blocks = divide_up(width, std::clamp<std::size_t>(fit, 1, kTileWidth));
  const TileArguments<Reader> args{
      steps, Mean(steps.across, steps.down, white), blocks,
      static_cast<int>(divide_up(width, blocks)),
      has_fast_alignment(steps.in) ? static_cast<int>(steps.input_width() / kGroup * kGroup) : 0};
  // Only 16-bit grey more than 65,537 rows tall can pass 32 bits in a column.
  const bool is_tall = white * steps.down.out_units > UINT32_MAX;
  return queue(is_tall ? tile_kernel<std::uint64_t, Reader> : tile_kernel<std::uint32_t, Reader>,
               blocks * steps.out.shape.height, kTileThreads, args, stream);
}

}  // namespace

cudaError_t launch_tile_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                               RowRange band, cudaStream_t stream) {
  cudaError_t status = cudaSuccess;
  with_steps(conversion, in, out, band,
             [&](const auto& steps) { status = launch_tiles(steps, conversion.white(), stream); });
  return status;
}

}  // namespace cudagray
