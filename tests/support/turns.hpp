// Every turn of pictures around a tile's size, against the definition, one quarter at a time.
#pragma once

#include <functional>
#include <tuple>

#include "pixel/turn.hpp"
#include "support/frames.hpp"

// `turn` gets tight rows, and returns the turned ones in `to`, with canaries around them.
inline void check_every_turn(
    int pixel_size, const std::function<Bytes(const Bytes& tight, cudagray::PlaneShape,
                                              cudagray::Turn, Layout to, std::size_t size)>& turn) {
  for (const auto& [width, height] : {std::pair{1, 1}, {5, 3}, {64, 64}, {131, 65}}) {
    const Bytes source = random_frame("GRAY8", width * pixel_size, height).tight();
    for (int index = 0; index < 8; ++index) {
      const cudagray::Turn asked{index % 4, index >= 4};
      const int rows = index % 2 == 0 ? height : width;
      Bytes turned(source.size());
      for (int pixel = 0; pixel < width * height; ++pixel) {
        auto [x, y, w, h] = std::array{pixel % width, pixel / width, width, height};
        for (int quarter = 0; quarter < asked.quarters; ++quarter) {
          std::tie(x, y, w, h) = std::tuple(h - 1 - y, x, h, w);  // The top left goes top right.
        }
        const long place = y * w + (asked.mirrors ? w - 1 - x : x);
        std::copy_n(&source[1UL * pixel * pixel_size], pixel_size, &turned[place * pixel_size]);
      }
      const Layout to{3, std::ssize(source) / rows + 5};
      const Bytes expected = laid_out(turned, rows, to);
      expect_same(turn(source, {width, height, pixel_size}, asked, to, expected.size()), expected);
    }
  }
}
