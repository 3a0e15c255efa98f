// The kernel that only converts, and the choice among all of them.
// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include "cuda/kernel.hpp"

#include <cuda_runtime.h>

#include "cuda/group_row.hpp"
#include "cuda/launch.hpp"

namespace cudagray {
namespace {

constexpr unsigned kBlockThreads = 256;  // 128 are no faster, and 512 slower.

// A thread keeps the memory busy with 24 to 48 bytes in flight. Fewer and more are both slower, and
// cache hints gain nothing then. Small pixels take their bytes from two rows.
template <typename Reader>
constexpr int kGroupRows = kBytesRead<Reader> <= 2 ? 2 : 1;
template <typename Reader>
constexpr int kWideGroup = kBytesRead<Reader> == 1  ? 16
                           : kBytesRead<Reader> < 8 ? 8
                                                    : 4;
constexpr int kNarrowGroup = 4;  // Suits GStreamer's default stride at any width.

// Each row is `groups` whole groups of pixels, then `singles` pixels. A thread takes one group or
// one single: a thread that looped over a row's last pixels would hold up its whole warp.
template <typename Reader>
struct Arguments : Steps<Reader> {
  unsigned groups;
  unsigned singles;
  unsigned single_blocks;
};

template <int kPixels, typename Reader>
__device__ void convert_single(const Arguments<Reader>& args, unsigned index) {
  const int y = static_cast<int>(index / args.singles);
  if (y < args.out.shape.height) {
    const auto x = static_cast<int>(args.groups * kPixels + index % args.singles);
    args.write(args.out.row(y), x, args.gray_at(x, args.top_for(args.first_output_row + y)));
  }
}

// To each output row whose input begins at `top`.
template <typename Reader, typename Samples>
__device__ void store(const Arguments<Reader>& args, Samples samples, int top, unsigned group) {
  const auto store_in = [&](int y) {
    reinterpret_cast<Samples*>(args.out.row(y))[group] = samples;
  };
  if constexpr (Reader::kMargin == 0) {
    store_in(top);
  } else {
    const int y = top + Reader::kMargin + args.first_input_row - args.first_output_row;
    const int last = args.out.shape.height - 1;
    store_in(clamped(y, 0, last));
    if (top == 0 && y > 0) {
      store_in(0);
    }
    if (top == args.last_top && y < last) {
      store_in(last);
    }
  }
}

template <int kPixels, typename Reader>
__device__ void convert_group(const Arguments<Reader>& args, unsigned index) {
  using Row = GroupRow<Reader, kPixels>;
  constexpr int kRows = kGroupRows<Reader>;
  constexpr int kPlanes = Reader::kPlanes;
  constexpr int kMargin = Reader::kMargin;
  const int top = static_cast<int>(index / args.groups * kRows);
  const Group<Reader, kPixels> group(args, index % args.groups);
  if (top > args.last_top) {
    return;
  }

  // The last row is loaded again for those below it, so that no branch stands between the loads.
  Row rows[kRows * kPlanes + 2 * kMargin];
  for (int row = 0; row < kRows * kPlanes + 2 * kMargin; ++row) {
    const int y = top + row / kPlanes;
    const int bottom = args.last_top + 2 * kMargin;
    rows[row].load(args.input_row(y < bottom ? y : bottom, row % kPlanes).bytes, group);
  }
#pragma unroll  // Or the rows would be indexed, and so leave the registers.
  for (int row = 0; row < kRows; ++row) {
    std::uint32_t values[kPixels];
    read_group(args.read, &rows[row * kPlanes], row, group, values);  // Bayer's `top` is even.
    if (top + row > args.last_top) {
      continue;
    }
    level_group(args, values);
    write_group(args.write, values,
                [&](auto samples) { store(args, samples, top + row, group.index); });
  }
}

template <int kPixels, typename Reader>
__global__ void gray_kernel(Arguments<Reader> args) {
  if (blockIdx.x < args.single_blocks) {
    convert_single<kPixels>(args, blockIdx.x * kBlockThreads + threadIdx.x);
  } else {
    convert_group<kPixels>(args, (blockIdx.x - args.single_blocks) * kBlockThreads + threadIdx.x);
  }
}

unsigned blocks_for(std::size_t threads_per_row, std::size_t rows) {
  return divide_up(threads_per_row * rows, kBlockThreads);
}

template <typename Reader>
cudaError_t launch(const Steps<Reader>& steps, cudaStream_t stream) {
  constexpr int kWide = kWideGroup<Reader>;
  const PlaneShape shape = steps.out.shape;
  const bool is_wide = steps.out.is_aligned(std::min(kWide * shape.pixel_size, 16));
  const int pixels = is_wide ? kWide : kNarrowGroup;
  const unsigned groups = has_fast_alignment(steps.in, steps.out) ? shape.width / pixels : 0;
  const unsigned singles = shape.width - groups * pixels;
  const Arguments<Reader> args{steps, groups, singles, blocks_for(singles, shape.height)};
  const unsigned group_blocks =
      blocks_for(groups, divide_up(steps.last_top + 1, kGroupRows<Reader>));
  return queue(is_wide ? gray_kernel<kWide, Reader> : gray_kernel<kNarrowGroup, Reader>,
               args.single_blocks + group_blocks, kBlockThreads, args, stream);
}

}  // namespace

// Every kernel has the same architectures.
cudaError_t load_kernel() {
  const auto kernel = gray_kernel<8, RgbReader<std::uint8_t, 3>>;
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel));
}

cudaError_t launch_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                          RowRange band, cudaStream_t stream) {
  // A crop is as good as a whole frame if its rows are aligned, and need no neighbours.
  const Operand part = Operand{conversion, in}.without_unread_pixels();
  const bool is_whole =
      !conversion.crops() || (!part.conversion.crops() && has_fast_alignment(part.in));
  std::optional<cudaError_t> status;
  if (is_whole && conversion.is_plain()) {
    if (conversion.scales()) {
      status = launch_square_kernel(part.conversion, part.in, out.part(band), band, stream);
    } else {
      with_steps(part.conversion, part.in, out.part(band), band,
                 [&](const auto& steps) { status = launch(steps, stream); });
    }
  }
  const auto launch_any = conversion.scales() ? launch_tile_kernel : launch_turn_kernel;
  return status ? *status : launch_any(conversion, in, out, band, stream);
}

}  // namespace cudagray
