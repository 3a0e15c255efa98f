// Luma to full-range grey: round((Y - black) * 255 / (white - black)), clamped, halves up.
#pragma once

#include <cstdint>

#include "core/rounding.hpp"

namespace cudagray {

// Where the luma sits in a pixel of one byte, or of two that are read as a little-endian word.
struct LumaLayout {
  int depth;
  int lowest_bit;
};

enum class Range { kLimited, kFull };

// With fewer bits, some 10-bit values would round the wrong way.
inline constexpr int kGainBits = 23;

// Luma is first moved to the top of 16 bits, so that converters know neither formats nor depths.
struct Levels {
  std::uint16_t shift;
  std::uint16_t mask;
  std::uint16_t black;
  std::uint16_t white;
  std::uint16_t gain;
};

constexpr Levels levels_for(Range range, LumaLayout layout) {
  const auto mask = static_cast<std::uint16_t>(0xffff << (16 - layout.depth));
  const std::uint16_t black = range == Range::kFull ? 0 : 16 << 8;
  const std::uint16_t white = range == Range::kFull ? mask : 235 << 8;
  const unsigned span = white - black;
  // Rounded up, so that an exact half cannot fall short.
  const auto gain = static_cast<std::uint16_t>(divide_up(255U << kGainBits, span));
  return {static_cast<std::uint16_t>(16 - layout.depth - layout.lowest_bit), mask, black, white,
          gain};
}

}  // namespace cudagray
