// The last step: grey as the output's samples.
#pragma once

#include "core/conversion.hpp"

namespace cudagray {

inline constexpr std::uint8_t kNeutralChroma = 128;

// 16 + round(gray * 219 / 255) is (gray * kLimitedGain + kLimitedBias) >> 16.
inline constexpr std::uint32_t kLimitedGain = 56284;
inline constexpr std::uint32_t kLimitedBias = (16 << 16) + 0x8000;

struct SampleWriter {
  bool in_words;
  bool limited;  // For bytes alone.

  explicit SampleWriter(const ImageSpec& out)
      : in_words(out.format->depth > 8), limited(out.range == Range::kLimited) {}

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

}  // namespace cudagray
