// The kernel that scales between any sizes, by any method.
// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include <cuda_runtime.h>

#include "cuda/gray_row.hpp"
#include "cuda/kernel.hpp"
#include "cuda/output.hpp"

namespace cudagray {
namespace {

constexpr unsigned kTileThreads = 128;  // 64 and 256 are slower.
constexpr int kQuad = 4;  // The rows that a block sums down at once, and that a thread sums across.
// Of all a tile's rows together. Mono has the least work for each, and so needs the most.
template <typename Reader>
constexpr int kMostColumns = std::same_as<Reader, ByteReader> ? 8192 : 4096;
// The rows that a thread loads before it reads any, to keep the memory busy.
template <typename Reader>
constexpr int kRowsInFlight = Reader::kMargin > 0       ? 1
                              : kBytesRead<Reader> <= 2 ? 3
                                                        : 2;

// Where a column's sum lies in shared memory. The gaps spread a warp's stores over all banks.
__host__ __device__ constexpr unsigned place_of(unsigned column) {
  return column + column / 32 * 4;
}

// A block makes `block_width` pixels in each of `block_rows` rows of the scaled picture.
template <typename Reader>
struct TileArguments : Steps<Reader> {
  Axis across;
  Axis down;
  Mean mean;
  NarrowMean narrow_mean;
  PixelWriter write_pixel;
  TurnedPlane picture;
  Borders borders;
  int width;
  int end_row;
  Divisor blocks_in_a_row;
  int block_width;
  int block_rows;     // 1, or whole quads. They share the work of finding a pixel's columns.
  int column_bits;    // Threads take so many bits of their number for a column, and the rest for a
                      // quad.
  int grouped_width;  // The input columns that can be loaded in groups.
};

template <typename Reader>
__device__ void sum_group_down(const TileArguments<Reader>& args, const Span& rows, int x,
                               std::uint32_t* columns) {
  constexpr int kPixels = kTileGroup<Reader>;
  const Group<Reader, kPixels> group(args, static_cast<unsigned>(x) / kPixels);
  Packed<std::uint32_t, 4 * kPixels> sums{};
#pragma unroll 1
  for (int y = rows.begin; y < rows.end; y += kRowsInFlight<Reader>) {
    GrayRow<Reader, kPixels> loaded[kRowsInFlight<Reader>];
#pragma unroll
    for (int row = 0; row < kRowsInFlight<Reader>; ++row) {
      if (row == 0 || y + row < rows.end) {
        loaded[row].load(args, y + row, group);
      }
    }
#pragma unroll
    for (int row = 0; row < kRowsInFlight<Reader>; ++row) {
      if (row == 0 || y + row < rows.end) {
        const std::uint32_t weight = rows.weight(y + row);
        loaded[row].add_up(args, group,
                           [&](int x, std::uint32_t gray) { sums.words[x] += weight * gray; });
      }
    }
  }
  *reinterpret_cast<decltype(sums)*>(columns) = sums;
}

// The input columns from `left` up to `right`, each summed down the rows under each of the block's.
// A thread takes one group of them, for one row at a time.
template <typename Column, typename Reader>
__device__ void sum_down(const TileArguments<Reader>& args, int top, int left, int right,
                         Column* columns) {
  constexpr int kPixels = kTileGroup<Reader>;
  const unsigned groups = args.block_rows == 1 ? kTileThreads : kTileThreads / kQuad;
  const unsigned items = groups * smaller(args.block_rows, args.end_row - top);
  const bool has_groups = std::same_as<Column, std::uint32_t>;
  const int grouped = has_groups ? clamped(args.grouped_width, left, right) : left;
#pragma unroll 1
  for (unsigned item = threadIdx.x; item < items; item += threads_of<kTileThreads>()) {
    const Span rows = args.down.span(
        top + static_cast<int>(args.block_rows == 1 ? 0 : item / (kTileThreads / kQuad)));
    const unsigned group = item & (groups - 1);
    if constexpr (std::same_as<Column, std::uint32_t>) {
      if (const int x = left + static_cast<int>(group) * kPixels; x < grouped) {
        sum_group_down(args, rows, x, columns + place_of(item * kPixels));
      }
    }
    if (grouped == right) {
      continue;
    }
#pragma unroll 1
    for (int x = grouped + static_cast<int>(group); x < right; x += static_cast<int>(groups)) {
      Column sum = 0;
#pragma unroll 1
      for (int row = rows.begin; row < rows.end; ++row) {
        sum += Column{rows.weight(row)} * args.gray_at(x, args.top_for(row));
      }
      columns[place_of((item - group) * kPixels + x - left)] = sum;
    }
  }
}

// The weighted sum over those of a span's pixels that the tile holds, from `from` up to `to`.
template <typename Column>
__device__ std::uint64_t sum_across(const Span& span, const Column* columns, int from, int to) {
  const int begin = span.begin > from ? span.begin : from;
  const int end = span.end < to ? span.end : to;
  std::uint64_t total = 0;
#pragma unroll 4
  for (int x = begin; x < end; ++x) {
    total += std::uint64_t{span.weight(x)} * columns[place_of(x - from)];
  }
  return total;
}

// The first `count` of a quad's grey, which lies `step` apart.
__device__ void write_quad(const PixelWriter& write, std::uint8_t* pixel, int step, int count,
                           std::uint32_t (&gray)[kQuad]) {
  for (std::uint32_t& value : gray) {
    value &= 0xffff;
  }
  // After a quarter turn they are neighbours, and single bytes would cost four transfers.
  std::uint8_t* word = step > 0 ? pixel : pixel - 3;
  if (count >= kQuad && write.writes_bytes() && abs(step) == 1 &&
      reinterpret_cast<std::uintptr_t>(word) % 4 == 0) {
    const std::uint32_t bytes = Packed<std::uint8_t, kQuad>::of(gray).words[0];
    *reinterpret_cast<std::uint32_t*>(word) = step > 0 ? bytes : __byte_perm(bytes, 0, 0x123);
  } else if (count >= kQuad && write.float_size != 0) {
    for (int row = 0; row < kQuad; ++row) {
      write.write_float(pixel + std::int64_t{row} * step, gray[row]);
    }
  } else {
#pragma unroll 1  // To index the grey would take it out of the registers.
    for (count = smaller(count, kQuad); count > 0; --count, pixel += step) {
      write(pixel, gray[0]);
      for (int row = 1; row < kQuad; ++row) {
        gray[row - 1] = gray[row];
      }
    }
  }
}

// Sums a tile of quads across, whose sums are narrow. It begins at the crop's column `from`.
template <typename Reader, typename Write>
__device__ void finish_quads(const TileArguments<Reader>& args, const Rect& block,
                             const std::uint32_t* columns, int from, Write write) {
  constexpr unsigned kPitch = place_of(kTileThreads / kQuad * kTileGroup<Reader>);
  const int abreast = smaller(1 << args.column_bits, threads_of<kTileThreads>());
  const int rows = threads_of<kTileThreads>() > 1
                       ? (args.block_rows << args.column_bits) / kTileThreads
                       : args.block_rows;
  const int top = static_cast<int>(threadIdx.x >> args.column_bits) * rows;
  const int count = smaller(rows, block.height - top);
#pragma unroll 1
  for (int x = static_cast<int>(threadIdx.x) & (abreast - 1); x < block.width; x += abreast) {
    const Span span = args.across.span(block.x + x);
    // If the first pixel is the last too, it must not have two `whole`s.
    const std::uint32_t first_weight = (span.count() > 1 ? span.whole : 0) - span.before;
    unsigned quad = top * kPitch;
    std::uint8_t* pixel = args.picture.at(block.x + x, block.y + top);
#pragma unroll 1
    for (int left = count; left > 0; left -= kQuad, quad += kQuad * kPitch) {
      const std::uint32_t start = args.narrow_mean.start;
      std::uint32_t sums[kQuad] = {start, start, start, start};
      const auto add = [&](int column, std::uint32_t weight) {
        for (int row = 0; row < kQuad; ++row) {
          sums[row] += weight * columns[quad + place_of(column - from) + row * kPitch];
        }
      };
      add(span.begin, first_weight);
      add(span.end - 1, span.whole - span.after);
#pragma unroll 1
      for (int column = span.begin + 1; column < span.end - 1; ++column) {
        add(column, span.whole);
      }
      for (std::uint32_t& sum : sums) {
        sum = args.narrow_mean(sum);
      }
      write(pixel, left, sums);
      pixel += std::int64_t{kQuad} * args.picture.down;
    }
  }
}

template <typename Reader>
__device__ void finish_quads(const TileArguments<Reader>& args, const Rect& block,
                             const std::uint32_t* columns, int from) {
  const int step = args.picture.down;
  // The usual case has a loop of its own, which is half as long.
  if (args.write_pixel.writes_bytes() && abs(step) > 1 && block.height % kQuad == 0) {
    finish_quads(args, block, columns, from, [&](std::uint8_t* pixel, int, auto& gray) {
      for (int row = 0; row < kQuad; ++row) {
        pixel[std::int64_t{row} * step] = gray[row];
      }
    });
  } else {
    finish_quads(args, block, columns, from, [&](std::uint8_t* pixel, int count, auto& gray) {
      write_quad(args.write_pixel, pixel, step, count, gray);
    });
  }
}

// Threads sum a tile's columns down, into shared memory, and then sum those across. A block has one
// tile, unless it makes a single pixel that is wider than that.
template <typename Column, typename Reader>
__global__ void tile_kernel(TileArguments<Reader> args) {
  constexpr int kTileWidth = kTileThreads * kTileGroup<Reader>;
  constexpr bool kHasQuads = std::same_as<Column, std::uint32_t>;
  alignas(16) __shared__ Column columns[place_of(kHasQuads ? kMostColumns<Reader> : kTileWidth)];
  if (blockIdx.x < args.borders.blocks) {
    return args.borders.fill(args.out, args.write_pixel);
  }
  const auto [row, column] = args.blocks_in_a_row.divide(blockIdx.x - args.borders.blocks);
  Rect block{column * args.block_width, args.first_output_row + row * args.block_rows, 0, 0};
  block.width = smaller(args.block_width, args.width - block.x);
  block.height = smaller(args.block_rows, args.end_row - block.y);
  const int last = args.left + args.across.span(block.x + block.width - 1).end;
  std::uint64_t earlier_tiles = 0;
  for (int left = (args.left + args.across.span(block.x).begin) & -kTileGroup<Reader>;;
       left += kTileWidth) {
    const int right = smaller(left + kTileWidth, last);
    sum_down(args, block.y, left, right, columns);
    __syncthreads();
    if constexpr (kHasQuads) {
      if (args.block_rows > 1) {
        return finish_quads(args, block, columns, left - args.left);
      }
    }
#pragma unroll 1
    for (int x = block.x + static_cast<int>(threadIdx.x); x < block.x + block.width;
         x += threads_of<kTileThreads>()) {
      const std::uint64_t sum = earlier_tiles + sum_across(args.across.span(x), columns,
                                                           left - args.left, right - args.left);
      if (right == last) {
        args.write_pixel(args.picture.at(x, block.y), args.mean(sum));
      } else {
        earlier_tiles = sum;
      }
    }
    if (right == last) {
      return;
    }
    __syncthreads();
  }
}

template <typename Reader>
cudaError_t launch_tiles(const Conversion& conversion, const Steps<Reader>& steps, RowRange band,
                         cudaStream_t stream) {
  constexpr std::size_t kGroup = kTileGroup<Reader>;
  const Axis across = conversion.across();
  const Axis down = conversion.down();
  const Mean mean(across, down, conversion.white());
  // Only 16-bit grey more than 65,537 rows tall can pass 32 bits in a column.
  const bool is_tall = std::uint64_t{conversion.white()} * down.total() > UINT32_MAX;
  // Wide pixels fit a short tile badly, and are too few to gain by it.
  int rows = mean.is_narrow && across.out_units <= 8 * across.in_units ? kQuad : 1;
  const std::size_t tile_width = kTileThreads / rows * kGroup;
  // A tile begins at a whole group, and spans reach a pixel past either end of what they cover.
  const std::size_t fit = (tile_width - kGroup - 2) * across.in_units / across.out_units;
  const std::size_t width = conversion.scaled().width;
  const unsigned blocks = divide_up(width, std::clamp<std::size_t>(fit, 1, tile_width));
  const std::size_t block_width = divide_up(width, blocks);
  constexpr std::size_t kLeastBlocks = 600;  // That fill a large GPU.
  while (rows > 1 && 2 * tile_width * rows <= kMostColumns<Reader> &&
         blocks * divide_up(band.count(), 2UL * rows) >= kLeastBlocks) {
    rows *= 2;
  }
  // Where the columns are too few for the threads, whole warps take other quads.
  const std::size_t abreast = std::clamp<std::size_t>(
      block_width, std::max(32U, kTileThreads * kQuad / std::max(rows, kQuad)), kTileThreads);
  const TileArguments<Reader> args{steps,
                                   across,
                                   down,
                                   mean,
                                   NarrowMean(mean),
                                   PixelWriter(conversion),
                                   {steps.out.cropped(conversion.geometry().to), conversion.turn},
                                   Borders(conversion),
                                   static_cast<int>(width),
                                   band.end,
                                   Divisor(blocks),
                                   static_cast<int>(block_width),
                                   rows,
                                   static_cast<int>(std::bit_width(abreast - 1)),
                                   grouped_width(steps)};
  return queue(is_tall ? tile_kernel<std::uint64_t, Reader> : tile_kernel<std::uint32_t, Reader>,
               args.borders.blocks + blocks * divide_up(band.count(), rows), kTileThreads, args,
               stream);
}

}  // namespace

cudaError_t launch_tile_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                               RowRange band, cudaStream_t stream) {
  cudaError_t status = cudaSuccess;
  with_steps(conversion, in, out, band,
             [&](const auto& steps) { status = launch_tiles(conversion, steps, band, stream); });
  return status;
}

}  // namespace cudagray
