// The kernel that turns and mirrors grey.
// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include <cuda_runtime.h>

#include "cuda/kernel.hpp"
#include "cuda/launch.hpp"

namespace cudagray {
namespace {

constexpr unsigned kTurnThreads = 256;
constexpr int kTileSide = 64;

struct TurnArguments {
  TurnedPlane in;
  OutputPlane out;
  unsigned tiles_in_a_row;
  bool swaps_sides;
};

// A block takes a tile through shared memory, so that it both reads and writes along rows.
template <int kPixelSize>
__global__ void turn_kernel(TurnArguments args) {
  struct Pixel {
    std::uint8_t bytes[kPixelSize];
  };
  __shared__ Pixel tile[kTileSide][kTileSide + 4 / kPixelSize];  // A column meets every bank.
  const int left = static_cast<int>(blockIdx.x % args.tiles_in_a_row) * kTileSide;
  const int top = static_cast<int>(blockIdx.x / args.tiles_in_a_row) * kTileSide;
  const auto for_each_pixel = [&](bool by_columns, auto use) {
    for (unsigned index = threadIdx.x; index < kTileSide * kTileSide; index += blockDim.x) {
      const auto x = static_cast<int>(by_columns ? index / kTileSide : index % kTileSide);
      const auto y = static_cast<int>(by_columns ? index % kTileSide : index / kTileSide);
      if (left + x < args.out.shape.width && top + y < args.out.shape.height) {
        use(tile[y][x], left + x, top + y);
      }
    }
  };
  for_each_pixel(args.swaps_sides, [&](Pixel& pixel, int x, int y) {
    pixel = *reinterpret_cast<const Pixel*>(args.in.at(x, y));
  });
  __syncthreads();
  for_each_pixel(false, [&](const Pixel& pixel, int x, int y) {
    reinterpret_cast<Pixel*>(args.out.row(y))[x] = pixel;
  });
}

}  // namespace

cudaError_t launch_turn(InputPlane in, Turn turn, OutputPlane out, cudaStream_t stream) {
  const unsigned tiles = divide_up(out.shape.width, kTileSide);
  return queue(out.shape.pixel_size == 1 ? turn_kernel<1> : turn_kernel<2>,
               tiles * divide_up(out.shape.height, kTileSide), kTurnThreads,
               TurnArguments{{in, turn}, out, tiles, turn.swaps_sides()}, stream);
}

}  // namespace cudagray
