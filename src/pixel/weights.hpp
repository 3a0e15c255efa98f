// Every grey method is one formula: (sum of weight * byte, plus bias) >> kWeightBits.
#pragma once

#include <cstdint>

#include "core/image.hpp"

namespace cudagray {

enum class Method { kBt601, kBt709, kAverage, kVideoconvert };

inline constexpr int kWeightBits = 15;

// One weight for each byte of a pixel, in memory order, so that converters know no formats.
struct Weights {
  std::uint16_t of_byte[4];
  std::uint32_t bias;
};

constexpr Weights weights_for(Method method, PixelLayout layout) {
  struct Row {
    std::uint16_t red, green, blue, bias;
  };
  constexpr Row kRows[] = {
      {9798, 19235, 3735, 16384},  // kBt601
      {6966, 23436, 2366, 16384},  // kBt709
      {10923, 10923, 10923, 0},    // kAverage
      {9856, 19200, 3712, 0},      // kVideoconvert
  };
  const Row row = kRows[static_cast<int>(method)];

  Weights weights{{}, row.bias};
  weights.of_byte[layout.red] = row.red;
  weights.of_byte[layout.green] = row.green;
  weights.of_byte[layout.blue] = row.blue;
  return weights;
}

}  // namespace cudagray
