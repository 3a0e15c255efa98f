// The kernel that converts boxes, of which the host may know nothing but their number.
// This file also compiles as host C++, for the tests' fake CUDA and for clang-tidy.
#include <cuda_runtime.h>

#include <new>

#include "cuda/gray_row.hpp"
#include "cuda/kernel.hpp"
#include "cuda/launch.hpp"

namespace cudagray {
namespace {

constexpr unsigned kBoxThreads = 256;
// A block makes a tile of a result, from as many chunks of the input's grey as lie under that.
constexpr int kTileWidth = 32;
constexpr int kTileHeight = 16;
constexpr int kChunkWidth = 144;
constexpr int kChunkHeight = 72;

// Boxes of the host's travel among the arguments, which hold 4 KB. That takes no copy and no wait.
constexpr int kMostCarriedBoxes = 176;

template <typename Reader>
struct BoxArguments : Steps<Reader> {
  Boxes boxes;
  PixelWriter write_pixel;
  TurnedPlane first_result;
  ScaleMethod method;
  Turn turn;
  bool adds_borders;
  std::uint32_t white;
  std::uint32_t border;
  Divisor blocks_in_a_box;
  Divisor tiles_in_a_row;
  int grouped_width;
  struct {
    std::int32_t image;
    Rect rect;
  } carried[kMostCarriedBoxes];
};

using Chunk = GrayTile<kChunkWidth, kChunkHeight>;

// What a block must know of its box.
struct Plan {
  Span columns[kTileWidth];  // In the input's pixels.
  Span rows[kTileHeight];
  Rect to;  // Before the turn.
  std::ptrdiff_t image_offset;
  std::uint64_t all_border;                       // Such a pixel's sum.
  alignas(Mean) std::uint8_t mean[sizeof(Mean)];  // Shared memory takes no constructor.
};

// Each of the plan's parts takes long divisions, so three warps make one each.
constexpr int kPlanThreads = 65;

template <typename Reader>
__device__ void make_plan(const BoxArguments<Reader>& args, int index, int left, int top,
                          int thread, Plan& plan) {
  const auto carried = [&] {
    const auto [image, rect] = args.carried[index];
    return Box{image, rect.x, rect.y, rect.width, rect.height};
  };
  const Box box = args.boxes.location == Location::kHost ? carried() : box_at(args.boxes, index);
  const bool shows = box.shows_some_of(args.boxes.images, args.in.planes[0].shape.extent());
  const Rect from = shows ? box.rect() : Rect{-1, -1, 1, 1};
  const Extent room = args.out.shape.extent();
  const Rect to =
      args.turn.inverse().of(Geometry::of(from, args.turn, room, args.adds_borders).to, room);
  const auto axis = [&](int in, int out) { return Axis(in, out, args.method, args.white, 1); };
  if (const int y = thread - kTileWidth; y < kTileHeight) {
    // A pixel of the borders gets the span of the nearest one of the picture.
    const int length = y < 0 ? to.width : to.height;
    const int origin = y < 0 ? from.x : from.y;
    Span span = axis(y < 0 ? from.width : from.height, length)
                    .span(clamped(y < 0 ? left + thread - to.x : top + y - to.y, 0, length - 1));
    span.begin += origin;
    span.end += origin;
    (y < 0 ? plan.columns[thread] : plan.rows[y]) = span;
  } else if (thread == kPlanThreads - 1) {
    const Axis across = axis(from.width, to.width);
    const Axis down = axis(from.height, to.height);
    plan.to = to;
    plan.image_offset = shows ? box.image * args.boxes.image_stride : 0;
    plan.all_border = std::uint64_t{args.border} * across.total() * down.total();
    new (plan.mean) Mean(across, down, args.white);
  }
}

// The difference that a chunk makes to a pixel that was all border. It may wrap.
__device__ std::uint64_t sum_in_chunk(const std::uint16_t* first, const Rect& chunk,
                                      const Span columns, const Span rows, std::uint32_t border) {
  const int left = columns.begin > chunk.x ? columns.begin - chunk.x : 0;
  const int last = smaller(columns.end - chunk.x, chunk.width) - 1;
  const int bottom = last >= left ? smaller(rows.end, chunk.y + chunk.height) : 0;
  const std::uint32_t before = columns.begin >= chunk.x ? columns.before : 0;
  const std::uint32_t after = columns.end <= chunk.x + chunk.width ? columns.after : 0;
  // The sums down the first column, the last one and all of them.
  std::uint64_t of_left = 0;
  std::uint64_t of_last = 0;
  std::uint64_t of_all = 0;
  std::uint32_t height = 0;
#pragma unroll 1
  for (int y = rows.begin > chunk.y ? rows.begin : chunk.y; y < bottom; ++y) {
    const int row = (y - chunk.y) * Chunk::kPitch;
    const std::uint16_t* gray = first + row;
    const std::uint64_t weight = rows.weight(y);
    std::uint32_t total = gray[left] + (last > left ? gray[last] : 0);
#pragma unroll 1
    for (int x = left + 1; x < last; ++x) {
      total += gray[x];
    }
    of_left += weight * gray[left];
    of_last += weight * gray[last];
    of_all += weight * total;
    height += weight;
  }
  const std::uint32_t width = columns.whole * (last + 1 - left) - before - after;
  return columns.whole * of_all - before * of_left - after * of_last -
         std::uint64_t{border} * width * height;
}

template <typename Reader>
__global__ void box_kernel(BoxArguments<Reader> args) {
  constexpr unsigned kPixels = kTileWidth * kTileHeight;
  __shared__ Plan plan;
  __shared__ Chunk gray;
  __shared__ std::uint64_t sums[kPixels];
  const int threads = threads_of<kBoxThreads>();
  const auto [box, tile] = args.blocks_in_a_box.divide(blockIdx.x);
  const auto [tile_row, tile_column] = args.tiles_in_a_row.divide(tile);
  const int left = tile_column * kTileWidth;
  const int top = tile_row * kTileHeight;
#pragma unroll 1
  for (auto thread = static_cast<int>(threadIdx.x); thread < kPlanThreads; thread += threads) {
    make_plan(args, box, left, top, thread, plan);
  }
  for (unsigned item = threadIdx.x; item < kPixels; item += threads) {
    sums[item] = 0;
  }
  __syncthreads();

  const Extent size = args.in.planes[0].shape.extent();
  const int right = smaller(plan.columns[kTileWidth - 1].end, size.width);
  const int bottom = smaller(plan.rows[kTileHeight - 1].end, size.height);
  for (int y = plan.rows[0].begin > 0 ? plan.rows[0].begin : 0; y < bottom; y += kChunkHeight) {
    for (int x = plan.columns[0].begin > 0 ? plan.columns[0].begin : 0; x < right;
         x += kChunkWidth) {
      const Rect chunk{x, y, smaller(right - x, kChunkWidth), smaller(bottom - y, kChunkHeight)};
      const std::uint16_t* first =
          gray.read<kBoxThreads>(args, chunk, args.grouped_width, plan.image_offset);
      __syncthreads();
#pragma unroll 1
      for (unsigned item = threadIdx.x; item < kPixels; item += threads) {
        sums[item] += sum_in_chunk(first, chunk, plan.columns[item % kTileWidth],
                                   plan.rows[item / kTileWidth], args.border);
      }
      __syncthreads();
    }
  }

  const Rect& to = plan.to;
  const Mean& mean = *reinterpret_cast<const Mean*>(plan.mean);
  const Extent room = args.turn.of(args.out.shape.extent());
#pragma unroll 1
  for (unsigned item = threadIdx.x; item < kPixels; item += threads) {
    const int x = left + static_cast<int>(item % kTileWidth);
    const int y = top + static_cast<int>(item / kTileWidth);
    const bool is_inside = x >= to.x && x < to.x + to.width && y >= to.y && y < to.y + to.height;
    if (x < room.width && y < room.height) {
      args.write_pixel(args.first_result.at(x, y) + box * args.boxes.result_stride,
                       is_inside ? mean(plan.all_border + sums[item]) : args.border);
    }
  }
}

template <typename Reader>
cudaError_t launch(const BoxJob& job, const Steps<Reader>& steps, cudaStream_t stream) {
  const Conversion& conversion = job.conversion;
  const Extent room = conversion.turn.of(conversion.out.extent());
  const unsigned tiles = divide_up(room.width, kTileWidth);
  const unsigned blocks = tiles * divide_up(room.height, kTileHeight);
  BoxArguments<Reader> args{
      steps,
      job.boxes,
      PixelWriter(conversion),
      {job.out, conversion.turn},
      conversion.scale_method,
      conversion.turn,
      job.adds_borders,
      conversion.white(),
      conversion.border(),
      Divisor(blocks),
      Divisor(tiles),
      job.boxes.images == 1 || job.boxes.image_stride % 16 == 0 ? grouped_width(steps) : 0,
      {}};
  static_assert(sizeof args <= 4096);
  const bool are_carried = job.boxes.location == Location::kHost;
  const std::int64_t most = are_carried ? kMostCarriedBoxes : INT32_MAX / blocks;
  cudaError_t status = cudaSuccess;
  for (std::int64_t first = 0; first < job.boxes.count && status == cudaSuccess; first += most) {
    const std::int64_t count = std::min(most, job.boxes.count - first);
    for (int index = 0; are_carried && index < count; ++index) {
      const Box box = box_at(job.boxes, first + index);
      args.carried[index] = {static_cast<std::int32_t>(box.image), box.rect()};
    }
    args.boxes.numbers = static_cast<const std::uint8_t*>(job.boxes.numbers) +
                         first * job.boxes.stride * job.boxes.number_size;
    status = queue(box_kernel<Reader>, count * blocks, kBoxThreads, args, stream);
    args.first_result.data += count * job.boxes.result_stride;
  }
  return status;
}

}  // namespace

cudaError_t launch_boxes(const BoxJob& job, cudaStream_t stream) {
  // A box may need any row.
  Conversion whole = job.conversion;
  whole.turn = {};
  whole.place = whole.source();
  cudaError_t status = cudaSuccess;
  with_steps(whole, job.in, job.out, {0, whole.in.height},
             [&](const auto& steps) { status = launch(job, steps, stream); });
  return status;
}

}  // namespace cudagray
