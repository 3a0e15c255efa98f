// The first step: one value for each pixel of a row, which is anything that gives bytes by index.
// Values come at the top of 16 bits, so that the later steps know neither formats nor depths.
#pragma once

#include "core/conversion.hpp"

#ifdef __CUDACC__
#define CUDAGRAY_HOST_DEVICE __host__ __device__
#else
#define CUDAGRAY_HOST_DEVICE
#endif

namespace cudagray {

inline constexpr int kWeightBits = 15;

struct Weights {
  std::uint16_t of_color[3];
  std::uint16_t bias;
};

inline constexpr Weights kWeightsByMethod[] = {
    {{9798, 19235, 3735}, 16384},  // kBt601
    {{6966, 23436, 2366}, 16384},  // kBt709
    {{10923, 10923, 10923}, 0},    // kAverage
    {{9856, 19200, 3712}, 0},      // kVideoconvert
};

// Packed 8-bit RGB. A byte order is a permutation of the weights, and alpha weighs nothing.
template <int kSize>
struct RgbReader {
  static constexpr int kPixelSize = kSize;

  std::uint16_t weights[4] = {};  // In memory order.
  std::uint32_t bias;

  constexpr RgbReader(const PixelFormat& format, Method method)
      : bias(kWeightsByMethod[static_cast<int>(method)].bias) {
    for (int color = 0; color < 3; ++color) {
      weights[format.offsets[color]] = kWeightsByMethod[static_cast<int>(method)].of_color[color];
    }
  }

  template <typename Row>
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(const Row& row, std::size_t x) const {
    std::uint32_t sum = bias;
    for (int byte = 0; byte < kSize; ++byte) {
      sum += weights[byte] * row[x * kSize + byte];
    }
    return sum >> kWeightBits << 8;
  }
};

// Luma in a plane of bytes, or anywhere in a little-endian word.
template <int kSize>
struct LumaReader {
  static constexpr int kPixelSize = kSize;

  std::uint16_t shift;
  std::uint16_t mask;

  explicit constexpr LumaReader(const PixelFormat& format)
      : shift(16 - format.depth - format.shift - 8 * format.offsets[0]),
        mask(0xffff << (16 - format.depth)) {}

  template <typename Row>
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(const Row& row, std::size_t x) const {
    const std::uint32_t high = row[x * kSize + kSize - 1] << 8;
    return kSize == 1 ? high : (high | row[x * kSize]) << shift & mask;
  }
};

}  // namespace cudagray
