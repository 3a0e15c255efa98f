// The second step: from a reader's value to full-range grey.
#pragma once

#include "core/conversion.hpp"

namespace cudagray {

// round((value - black) * top / (white - black)), clamped, halves up.
struct Levels {
  // The gain, for values at the top of 16 bits and a `top` of 8, in one multiply of 16 bits.
  static constexpr int kShortGainBits = 23;
  static constexpr int kDeepestForShortGain = 10;  // Deeper values would round the wrong way.

  std::uint16_t black;
  std::uint16_t white;
  // With 32 bits of fraction. It is rounded up, so that an exact half cannot fall short, and its
  // error stays below the 2^-16 by which any other value misses a half.
  std::uint64_t gain;
  std::uint64_t offset;
  std::uint16_t short_gain = 0;  // 0 where that would not be exact.
  int spare_bits;                // Above a value, in 16.
  // For a GPU: from a byte times 2^-133 to its share of `top`.
  float byte_gain;
  float byte_offset;
  std::uint32_t top;

  constexpr Levels(Range range, int depth, std::size_t highest)
      : black(range == Range::kFull ? 0 : 16 << (depth - 8)),
        white(range == Range::kFull ? (1 << depth) - 1 : 235 << (depth - 8)),
        gain(divide_up(highest << 32, white - black)),
        offset((1U << 31) - black * gain),
        spare_bits(16 - depth),
        byte_gain(static_cast<float>(0x1p133 / (white - black))),
        byte_offset(static_cast<float>(-1. * black / (white - black))),
        top(highest) {
    if (depth <= kDeepestForShortGain && top <= 255) {
      short_gain = divide_up(highest << kShortGainBits, (white - black) << spare_bits);
    }
  }

  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(std::uint32_t value) const {
    value = value < black ? black : value;
    value = value > white ? white : value;
    return (value * gain + offset) >> 32;
  }
};

}  // namespace cudagray
