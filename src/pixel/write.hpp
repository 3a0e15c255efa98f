// The last step: grey as the output's samples.
#pragma once

#include <cstring>

#include "core/conversion.hpp"

namespace cudagray {

inline constexpr std::uint8_t kNeutralChroma = 128;

// 16 + round(gray * 219 / 255) is (gray * kLimitedGain + kLimitedBias) >> 16.
inline constexpr std::uint32_t kLimitedGain = 56284;
inline constexpr std::uint32_t kLimitedBias = (16 << 16) + 0x8000;

// For whole numbers.
struct SampleWriter {
  bool in_words;  // Whether the grey has 16 bits.
  bool limited;   // For bytes alone.

  explicit SampleWriter(const Conversion& conversion)
      : in_words(conversion.gray_depth() > 8), limited(conversion.out.range == Range::kLimited) {}

  CUDAGRAY_HOST_DEVICE static std::uint32_t to_limited(std::uint32_t gray) {
    return (gray * kLimitedGain + kLimitedBias) >> 16;
  }

  CUDAGRAY_HOST_DEVICE void operator()(std::uint8_t* row, std::size_t x, std::uint32_t gray) const {
    if (in_words) {
      row[2 * x] = gray;
      row[2 * x + 1] = gray >> 8;
    } else {
      row[x] = limited ? to_limited(gray) : gray;
    }
  }
};

template <typename To, typename From>
CUDAGRAY_HOST_DEVICE To with_bits_of(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// To the nearest float16, with ties to even. It has no branch, so that loops of it become vectors.
CUDAGRAY_HOST_DEVICE inline std::uint16_t to_float16(float value) {
  constexpr std::uint32_t kInfinite = (127 + 16) << 23;
  constexpr std::uint32_t kLeastNormal = (127 - 14) << 23;
  const auto bits = with_bits_of<std::uint32_t>(value);
  const std::uint32_t size = (bits & INT32_MAX) < kInfinite ? bits & INT32_MAX : kInfinite;
  const std::uint32_t exponent = (size > kLeastNormal ? size : kLeastNormal) & 0x7f800000;
  // Beside a number whose last bit is worth as much as the result's, the addition does the
  // rounding.
  const std::uint32_t large = exponent + (13 << 23);
  const auto sum =
      with_bits_of<std::uint32_t>(with_bits_of<float>(size) + with_bits_of<float>(large));
  return (bits >> 16 & 0x8000) + ((exponent - kLeastNormal) >> 13) + (sum - large);
}

// Where there are fused multiply-adds, two corrections of the product are faster than a division.
// They round just as it does, by Markstein's theorem, as the limits of `mean` and `std` keep each
// step a normal number.
template <bool kHasFma>
CUDAGRAY_HOST_DEVICE float divided(float dividend, float divisor, float reciprocal) {
  if (!kHasFma) {
    return dividend / divisor;
  }
  float quotient = dividend * reciprocal;
  quotient = fmaf(fmaf(-quotient, divisor, dividend), reciprocal, quotient);
  return fmaf(fmaf(-quotient, divisor, dividend), reciprocal, quotient);
}

// For any output.
struct PixelWriter : SampleWriter {
  int float_size;  // 0 for whole numbers.
  float white;
  float mean;
  float std;
  float one_over_white = 1 / white;
  float one_over_std = 1 / std;

  explicit PixelWriter(const Conversion& conversion)
      : SampleWriter(conversion),
        float_size(conversion.out.format->is_float ? conversion.out.format->pixel_size : 0),
        white(static_cast<float>(conversion.white())),
        mean(conversion.mean),
        std(conversion.std) {}

  // Whether grey goes into memory as it is, a byte at a time.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE bool writes_bytes() const {
    return float_size == 0 && !in_words && !limited;
  }

  template <bool kHasFma = true>
  [[nodiscard]] CUDAGRAY_HOST_DEVICE float to_float(std::int32_t gray) const {
    return divided<kHasFma>(
        divided<kHasFma>(static_cast<float>(gray), white, one_over_white) - mean, std,
        one_over_std);
  }

  CUDAGRAY_HOST_DEVICE void operator()(std::uint8_t* pixel, std::uint32_t gray) const {
    float_size == 0 ? SampleWriter::operator()(pixel, 0, gray) : write_float(pixel, gray);
  }

  CUDAGRAY_HOST_DEVICE void write_float(std::uint8_t* pixel, std::uint32_t gray) const {
    const float value = to_float(static_cast<std::int32_t>(gray));
    if (float_size == 4) {
      *reinterpret_cast<float*>(pixel) = value;
    } else {
      *reinterpret_cast<std::uint16_t*>(pixel) = to_float16(value);
    }
  }
};

}  // namespace cudagray
