// The kernels that scale by `area`: one for any sizes, and a faster one for small whole factors.
// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include <cuda_runtime.h>

#include <cmath>

#include "cuda/group_row.hpp"
#include "cuda/kernel.hpp"
#include "cuda/launch.hpp"

namespace cudagray {
namespace {

#ifndef AT
#define AT 128
#endif
#ifndef PRED
#define PRED 0
#endif
#ifndef AP1
#define AP1 8
#endif
#ifndef AP3
#define AP3 8
#endif
#ifndef AR1
#define AR1 4
#endif
#ifndef AR3
#define AR3 2
#endif

template <typename Reader>
constexpr int kBytesRead = Reader::kPixelSize* Reader::kPlanes;

// One row of grey in a group's columns, loaded but not yet read.
template <typename Reader, int kPixels>
struct GrayRow {
  GroupRow<Reader, kPixels> rows[Reader::kRows];
  int top;

  __device__ void load(const Steps<Reader>& steps, int frame_row, Group<Reader, kPixels> group) {
    top = steps.top_for(frame_row);
    for (int index = 0; index < Reader::kRows; ++index) {
      rows[index].load(steps.input_row(top, index).bytes, group);
    }
  }

  // Calls `add` with each column and its grey.
  template <typename Add>
  __device__ void add_up(const Steps<Reader>& steps, Group<Reader, kPixels> group, Add add) const {
    if constexpr (std::same_as<Reader, ByteReader>) {
      if (!steps.keeps_levels && !steps.write.in_words) {
        for (int x = 0; x < kPixels; ++x) {
          add(x, level_of_video_byte(rows[0].samples.words[x / 4], x % 4));
        }
        return;
      }
    }
    std::uint32_t values[kPixels];
    read_group(steps.read, rows, top, group, values);
    if (!steps.keeps_levels) {
      for (std::uint32_t& value : values) {
        value = steps.level(value);
      }
    }
    for (int x = 0; x < kPixels; ++x) {
      add(x, values[x]);
    }
  }

  // Levels for a decoder's luma, in three instructions, which would otherwise set the pace. A byte
  // moved up by 16 bits is a float of 2^-133 times its value, and adding 2^23 rounds a float to an
  // integer in its low bits. No level lies within 1/146 of a half, so this is exact.
  __device__ static std::uint32_t level_of_video_byte(std::uint32_t word, int byte) {
    const float value = __uint_as_float(__byte_perm(word, 0, 0x4044 + 0x100 * byte));
    const float share = __saturatef(fmaf(value, static_cast<float>(0x1p133 / 219), -16.F / 219));
    return __float_as_uint(fmaf(share, 255, 0x1p23F)) - 0x4b000000;
  }
};

// ---- Any sizes ----

constexpr unsigned kTileThreads = AT;
template <typename Reader>
constexpr int kTileGroup = kBytesRead<Reader> == 1  ? AP1
                           : kBytesRead<Reader> < 8 ? AP3
                                                    : 4;
// The rows that a thread loads before it reads any, to keep the memory busy.
template <typename Reader>
constexpr int kRowsInFlight = Reader::kMargin > 0       ? 1
                              : kBytesRead<Reader> <= 2 ? AR1
                                                        : AR3;

// A block makes `block_width` pixels of one output row.
template <typename Reader>
struct TileJob : Steps<Reader> {
  Mean mean;
  unsigned blocks_in_a_row;
  int block_width;
  int grouped_width;  // The input columns that can be loaded in groups.
};

template <typename Reader>
__device__ void sum_group_down(const TileJob<Reader>& job, const Span& rows, int left,
                               std::uint32_t* columns) {
  constexpr int kPixels = kTileGroup<Reader>;
  const Group<Reader, kPixels> group(job, static_cast<unsigned>(left) / kPixels);
  Packed<std::uint32_t, 4 * kPixels> sums{};
  for (int y = rows.begin; y < rows.end; y += kRowsInFlight<Reader>) {
    GrayRow<Reader, kPixels> loaded[kRowsInFlight<Reader>];
#pragma unroll
    for (int row = 0; row < kRowsInFlight<Reader>; ++row) {
#if PRED
      if (y + row < rows.end)
        loaded[row].load(job, y + row, group);
#else
      loaded[row].load(job, y + row < rows.end ? y + row : y, group);
#endif
    }
#pragma unroll
    for (int row = 0; row < kRowsInFlight<Reader>; ++row) {
      if (y + row < rows.end) {
        const std::uint32_t weight = rows.weight(y + row);
        loaded[row].add_up(job, group,
                           [&](int x, std::uint32_t gray) { sums.words[x] += weight * gray; });
      }
    }
  }
  *reinterpret_cast<decltype(sums)*>(columns) = sums;
}

// The input columns from `left` up to `right`, each summed down the rows under one output row.
template <typename Column, typename Reader>
__device__ void sum_down(const TileJob<Reader>& job, const Span& rows, int left, int right,
                         Column* columns) {
  int grouped = left;
  if constexpr (std::same_as<Column, std::uint32_t>) {
    constexpr unsigned kPixels = kTileGroup<Reader>;
    grouped = clamped(job.grouped_width, left, right);
    for (int x = left + threadIdx.x * kPixels; x < grouped; x += blockDim.x * kPixels) {
      sum_group_down(job, rows, x, columns + (x - left));
    }
  }
  for (int x = grouped + threadIdx.x; x < right; x += blockDim.x) {
    Column sum = 0;
    for (int y = rows.begin; y < rows.end; ++y) {
      sum += Column{rows.weight(y)} * job.gray_at(x, job.top_for(y));
    }
    columns[x - left] = sum;
  }
}

// Output pixels from `begin` up to `end` of row `y`, from the sums of the columns from `left` on.
template <typename Sum, typename Column, typename Reader>
__device__ void sum_across(const TileJob<Reader>& job, int y, int begin, int end,
                           const Column* columns, int left, Sum earlier_tiles) {
  std::uint8_t* row = job.out.row(y);
#pragma unroll 1
  for (int x = begin + threadIdx.x; x < end; x += blockDim.x) {
    const Span span(job.across, x);
    const int from = sizeof(Sum) > 4 && left > span.begin ? left : span.begin;
    job.write(row, x,
              job.mean(earlier_tiles + span.sum<Sum>(columns + (from - left), from, span.end)));
  }
}

// Threads sum a tile's columns down, into shared memory, and then sum those across. A block has one
// tile, unless it makes a single pixel that is wider than that.
template <typename Column, typename Reader>
__global__ void tile_kernel(TileJob<Reader> job) {
  constexpr int kTileWidth = kTileThreads * kTileGroup<Reader>;
  alignas(16) __shared__ Column columns[kTileWidth];
  const int y = static_cast<int>(blockIdx.x / job.blocks_in_a_row);
  const int begin = static_cast<int>(blockIdx.x % job.blocks_in_a_row) * job.block_width;
  const int end = clamped(begin + job.block_width, 0, job.out.shape.width);
  const Span rows(job.down, job.first_output_row + y);
  const Span all(job.across, begin, end - begin);
  std::uint64_t earlier_tiles = 0;
  for (int left = all.begin & -kTileGroup<Reader>;; left += kTileWidth) {
    const int right = clamped(left + kTileWidth, 0, all.end);
    sum_down(job, rows, left, right, columns);
    __syncthreads();
    if (right == all.end) {
      const bool is_plain = job.mean.is_narrow && left <= all.begin;
      return is_plain ? sum_across<std::uint32_t>(job, y, begin, end, columns, left, 0)
                      : sum_across<std::uint64_t>(job, y, begin, end, columns, left, earlier_tiles);
    }
    if (threadIdx.x == 0) {
      const int from = all.begin > left ? all.begin : left;
      earlier_tiles += all.sum<std::uint64_t>(columns + (from - left), from, right);
    }
    __syncthreads();
  }
}

template <typename Reader>
void launch_tiles(const Steps<Reader>& steps, std::uint64_t white, cudaStream_t stream) {
  constexpr std::size_t kGroup = kTileGroup<Reader>;
  constexpr std::size_t kTileWidth = kTileThreads * kGroup;
  // A tile begins at a whole group, and its first and last columns may be covered in part.
  const std::size_t fit = (kTileWidth - kGroup) * steps.across.in_units / steps.across.out_units;
  const std::size_t width = steps.out.shape.width;
  const unsigned blocks = divide_up(width, std::clamp<std::size_t>(fit, 1, kTileWidth));
  const TileJob<Reader> job{
      steps, Mean(steps.across, steps.down, white), blocks,
      static_cast<int>(divide_up(width, blocks)),
      has_fast_alignment(steps.in) ? static_cast<int>(steps.input_width() / kGroup * kGroup) : 0};
  const bool is_tall = white * steps.down.out_units > UINT32_MAX;
  queue(is_tall ? tile_kernel<std::uint64_t, Reader> : tile_kernel<std::uint32_t, Reader>,
        blocks * steps.out.shape.height, kTileThreads, job, stream);
}

// ---- Whole factors ----

constexpr unsigned kSquareThreads = 128;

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

// False if the rows are not whole, aligned groups.
template <int kFactor, typename Reader>
bool launch_squares(const Steps<Reader>& steps, cudaStream_t stream) {
  if constexpr (kHasSquareKernel<Reader>) {
    const PlaneShape shape = steps.out.shape;
    if (shape.width % kOutputs == 0 && has_fast_alignment(steps.in, steps.out)) {
      queue(square_kernel<kFactor, Reader>,
            divide_up(shape.width / kOutputs * shape.height, kSquareThreads), kSquareThreads, steps,
            stream);
      return true;
    }
  }
  return false;
}

}  // namespace

void launch_area_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                        RowRange band, cudaStream_t stream) {
  with_steps(conversion, in, out, band, [&](const auto& steps) {
    bool queued = false;
    with_whole_factor(conversion,
                      [&](auto factor) { queued = launch_squares<factor()>(steps, stream); });
    if (!queued) {
      launch_tiles(steps, conversion.white(), stream);
    }
  });
}

}  // namespace cudagray
