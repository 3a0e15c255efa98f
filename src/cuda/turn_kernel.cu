// The kernel that turns and mirrors what is not scaled. It also serves any crop, borders and
// floats. This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include <cuda_runtime.h>

#include "cuda/gray_row.hpp"
#include "cuda/kernel.hpp"
#include "cuda/output.hpp"

namespace cudagray {
namespace {

constexpr unsigned kTurnThreads = 256;
constexpr int kTileSide = 64;  // 128 is slower.
constexpr int kOutputs = 4;    // That a thread stores at once.
using Tile = GrayTile<kTileSide, kTileSide>;

template <typename Reader>
struct TurnArguments : Steps<Reader> {
  PixelWriter write_pixel;
  OutputPlane picture;  // The band's part of the output.
  Turn back;
  Borders borders;
  Divisor tiles_in_a_row;
  int grouped_width;  // The input columns that can be loaded in groups.
  bool stores_groups;
};

template <typename Store>
__device__ void write_floats(const PixelWriter& write, std::uint32_t (&gray)[kOutputs],
                             Store store) {
  for (std::uint32_t& value : gray) {
    value = __float_as_uint(write.to_float(static_cast<std::int32_t>(value)));
  }
  if (write.float_size == 4) {
    return store(Packed<std::uint32_t, 4 * kOutputs>::of(gray));
  }
  for (std::uint32_t& value : gray) {
    value = to_float16(__uint_as_float(value));
  }
  store(Packed<std::uint16_t, 2 * kOutputs>::of(gray));
}

// A block takes a tile through shared memory, so that it both reads and writes along rows.
template <typename Reader>
__global__ void turn_kernel(TurnArguments<Reader> args) {
  constexpr int kPitch = Tile::kPitch;
  __shared__ Tile tile;
  if (blockIdx.x < args.borders.blocks) {
    return args.borders.fill(args.out, args.write_pixel);
  }
  const auto [row, column] = args.tiles_in_a_row.divide(blockIdx.x - args.borders.blocks);
  const Extent size = args.picture.shape.extent();
  // Not `clamped`, for which nvcc 13 emits an illegal instruction here on sm_90.
  const Rect to{column * kTileSide, row * kTileSide,
                smaller(size.width - column * kTileSide, kTileSide),
                smaller(size.height - row * kTileSide, kTileSide)};
  const Rect from = args.back.of(to, size);
  const std::uint16_t* first = tile.read<kTurnThreads>(
      args, {args.left + from.x, args.first_output_row + from.y, from.width, from.height},
      args.grouped_width);
  __syncthreads();

  const Rect corner = args.back.of({0, 0, 1, 1}, extent_of(to));
  first += corner.y * kPitch + corner.x;
  const int across = (args.back.swaps_sides() ? kPitch : 1) * (args.back.reverses_x() ? -1 : 1);
  const int down = (args.back.swaps_sides() ? 1 : kPitch) * (args.back.reverses_y() ? -1 : 1);
  const OutputPlane out = args.picture.cropped(to);
  const unsigned threads = threads_of<kTurnThreads>();
  if (args.stores_groups && to.width == kTileSide) {
    constexpr unsigned kGroups = kTileSide / kOutputs;
    const auto make = [&](unsigned item, auto write) {
      const auto group = static_cast<int>(item % kGroups);
      const auto y = static_cast<int>(item / kGroups);
      std::uint32_t gray[kOutputs];
      for (int x = 0; x < kOutputs; ++x) {
        gray[x] = first[(group * kOutputs + x) * across + y * down];
      }
      write(gray, [&]<typename Samples>(Samples samples) {
        reinterpret_cast<Samples*>(out.row(y))[group] = samples;
      });
    };
    if (args.write_pixel.writes_bytes() && to.height == kTileSide) {  // The usual case.
#pragma unroll 4
      for (unsigned done = 0; done < kGroups * kTileSide; done += threads) {
        make(done + threadIdx.x,
             [](auto& gray, auto store) { store(Packed<std::uint8_t, kOutputs>::of(gray)); });
      }
      return;
    }
#pragma unroll 1
    for (unsigned item = threadIdx.x; item < kGroups * to.height; item += threads) {
      make(item, [&](auto& gray, auto store) {
        args.write_pixel.float_size == 0 ? write_group(args.write, gray, store)
                                         : write_floats(args.write_pixel, gray, store);
      });
    }
    return;
  }
#pragma unroll 1
  for (unsigned item = threadIdx.x; item < 1U * kTileSide * to.height; item += threads) {
    const auto x = static_cast<int>(item % kTileSide);
    const auto y = static_cast<int>(item / kTileSide);
    if (x < to.width) {
      args.write_pixel(out.cropped({x, y, 1, 1}).data, first[x * across + y * down]);
    }
  }
}

}  // namespace

cudaError_t launch_turn_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                               RowRange band, cudaStream_t stream) {
  const OutputPlane picture =
      conversion.keeps_rows() ? out.part(band) : out.cropped(conversion.geometry().to);
  const unsigned tiles = divide_up(picture.shape.width, kTileSide);
  cudaError_t status = cudaSuccess;
  with_steps(conversion, in, out, band, [&]<typename Reader>(const Steps<Reader>& steps) {
    const TurnArguments<Reader> args{steps,
                                     PixelWriter(conversion),
                                     picture,
                                     conversion.turn.inverse(),
                                     Borders(conversion),
                                     Divisor(tiles),
                                     grouped_width(steps),
                                     picture.is_aligned(1UL * kOutputs * out.shape.pixel_size)};
    status = queue(turn_kernel<Reader>,
                   args.borders.blocks + tiles * divide_up(picture.shape.height, kTileSide),
                   kTurnThreads, args, stream);
  });
  return status;
}

}  // namespace cudagray
