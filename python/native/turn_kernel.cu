// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include "turn_kernel.hpp"

#include "cuda/launch.hpp"

namespace cudagray {
namespace {

constexpr unsigned kTurnThreads = 256;

struct Turn {
  InputImage in;
  std::ptrdiff_t across;
  OutputPlane out;
};

__global__ void turn_kernel(Turn turn) {
  const PlaneShape shape = turn.out.shape;
  const unsigned index = blockIdx.x * kTurnThreads + threadIdx.x;
  const int x = static_cast<int>(index % shape.width);
  const unsigned y = index / shape.width;
  for (int byte = 0; y < static_cast<unsigned>(shape.height) && byte < shape.pixel_size; ++byte) {
    turn.out.row(static_cast<int>(y))[x * shape.pixel_size + byte] =
        turn.in.planes[0].row(static_cast<int>(y))[x * turn.across + byte];
  }
}

}  // namespace

void launch_turn(InputPlane in, std::ptrdiff_t across, OutputPlane out, cudaStream_t stream) {
  queue(turn_kernel, divide_up(1UL * out.shape.width * out.shape.height, kTurnThreads),
        kTurnThreads, Turn{{{in}}, across, out}, stream);
}

}  // namespace cudagray
