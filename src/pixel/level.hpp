// The second step: from a reader's value to full-range grey.
#pragma once

#include "pixel/read.hpp"

namespace cudagray {

// With fewer bits, some 10-bit values would round the wrong way. With more, the gain would leave
// the 16 bits that the CPU's multiply takes.
inline constexpr int kGainBits = 23;
inline constexpr int kDeepestExactLevels = 10;

// round((value - black) * 255 / (white - black)), clamped, halves up.
struct Levels {
  std::uint16_t black;
  std::uint16_t white;
  std::uint16_t gain;  // Rounded up, so that an exact half cannot fall short.

  constexpr Levels(Range range, int depth)
      : black(range == Range::kFull ? 0 : 16 << 8),
        white(range == Range::kFull ? 0xffff << (16 - depth) : 235 << 8),
        gain(divide_up(255U << kGainBits, white - black)) {}

  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(std::uint32_t value) const {
    value = value < black ? black : value;
    value = value > white ? white : value;
    return ((value - black) * gain + (1U << (kGainBits - 1))) >> kGainBits;
  }
};

// What Levels give for 8 bits in full range, without their arithmetic.
struct SameLevels {
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(std::uint32_t value) const { return value >> 8; }
};

}  // namespace cudagray
