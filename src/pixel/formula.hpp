#pragma once

#include <type_traits>
#include <variant>

#include "pixel/levels.hpp"
#include "pixel/weights.hpp"

#ifdef __CUDACC__
#define CUDAGRAY_ANYWHERE __host__ __device__
#else
#define CUDAGRAY_ANYWHERE
#endif

namespace cudagray {

// How a pixel becomes grey: weights for 3 or 4 bytes, levels for 1 or 2. Only the kernel and the
// row functions look inside.
using Formula = std::variant<Weights, Levels>;

template <int kPixelSize>
using FormulaOf = std::conditional_t<kPixelSize <= 2, Levels, Weights>;

// The grey of one pixel in `row`, which is anything that gives bytes by index.
template <int kPixelSize, typename Row>
CUDAGRAY_ANYWHERE std::uint32_t gray_of(const Row& row, std::size_t pixel, const Weights& weights) {
  std::uint32_t sum = weights.bias;
  for (int byte = 0; byte < kPixelSize; ++byte) {
    sum += weights.of_byte[byte] * row[pixel * kPixelSize + byte];
  }
  return sum >> kWeightBits;
}

template <int kPixelSize, typename Row>
CUDAGRAY_ANYWHERE std::uint32_t gray_of(const Row& row, std::size_t pixel, const Levels& levels) {
  std::uint32_t luma = row[pixel * kPixelSize + kPixelSize - 1] << 8;
  if constexpr (kPixelSize == 2) {
    luma = (luma | row[pixel * kPixelSize]) << levels.shift & levels.mask;
  }
  luma = luma < levels.black ? levels.black : luma;
  luma = luma > levels.white ? levels.white : luma;
  return ((luma - levels.black) * levels.gain + (1U << (kGainBits - 1))) >> kGainBits;
}

}  // namespace cudagray
