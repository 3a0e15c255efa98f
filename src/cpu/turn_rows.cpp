#include <cstdlib>
#include <cstring>

#include "cpu/rows.hpp"

namespace cudagray {

// A quarter turn reads down the input's columns, so it keeps to tiles whose rows stay in the cache.
static void turn_tiles(TurnedPlane in, OutputPlane out, auto pixel_size) {
  constexpr int kTileSide = 64;
  const PlaneShape shape = out.shape;
  const int tile_width = std::abs(in.across) == pixel_size ? shape.width : kTileSide;
  for (int top = 0; top < shape.height; top += kTileSide) {
    for (int left = 0; left < shape.width; left += tile_width) {
      const int right = std::min(left + tile_width, shape.width);
      for (int y = top; y < std::min(top + kTileSide, shape.height); ++y) {
#pragma GCC unroll 8
        for (int x = left; x < right; ++x) {
          std::memcpy(out.row(y) + std::size_t{1} * x * pixel_size, in.at(x, y), pixel_size);
        }
      }
    }
  }
}

template <int kSize>
constexpr std::integral_constant<int, kSize> kConstant;

void turn_rows(InputPlane in, Turn turn, OutputPlane out) {
  const TurnedPlane turned(in, turn);
  switch (out.shape.pixel_size) {  // A size that is a constant makes each memcpy a plain move.
    case 1: return turn_tiles(turned, out, kConstant<1>);
    case 2: return turn_tiles(turned, out, kConstant<2>);
    case 3: return turn_tiles(turned, out, kConstant<3>);
    case 4: return turn_tiles(turned, out, kConstant<4>);
    default: return turn_tiles(turned, out, out.shape.pixel_size);
  }
}

}  // namespace cudagray
