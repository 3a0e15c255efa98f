// The mean of the input pixels that an output pixel covers.
#pragma once

#include <bit>

#include "pixel/write.hpp"

namespace cudagray {

// From a weighted sum to grey. As in OpenCV, ties go up for `bilinear` and where both sides are
// halved, and otherwise to the even value.
struct Mean {
  static constexpr int kReciprocalBits = 48;  // A sum has at most 16 + 32.

  std::uint32_t area;  // That of 16-bit `bilinear` wraps to 0, as all that is made of it may.
  std::uint32_t ties_up;
  std::uint64_t reciprocal;
  bool is_narrow;  // Whether 31 bits hold every sum.

  CUDAGRAY_HOST_DEVICE Mean(const Axis& across, const Axis& down, std::uint64_t white)
      : area(across.total() * down.total()),
        ties_up(across.method == ScaleMethod::kBilinear || (across.halves() && down.halves())),
        reciprocal((1ULL << kReciprocalBits) / (1ULL * across.total() * down.total())),
        is_narrow(white * across.total() * down.total() < 1U << 31) {}

  // The estimate falls short by less than a half, so the result is that or the next.
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(std::uint64_t sum) const {
    const auto estimate = static_cast<std::uint32_t>(sum * reciprocal >> kReciprocalBits);
    const std::uint32_t rest = static_cast<std::uint32_t>(sum) - estimate * area;
    return estimate + (rest > (area - ((estimate | ties_up) & 1)) / 2 ? 1 : 0);
  }
};

// The same for narrow sums, in six instructions. Floats give an estimate that is the result or one
// less, and adding a large one rounds it to a whole number, in the low bits.
struct NarrowMean {
  static constexpr float kLarge = 0x1.8p23F;

  std::uint32_t start;  // What a sum must begin with: less half the area.
  std::uint32_t area;
  std::uint32_t large_areas;
  std::uint32_t ties_up;
  std::uint32_t has_ties;
  float reciprocal;

  explicit NarrowMean(const Mean& mean)
      : start(-(mean.area / 2)),
        area(mean.area),
        large_areas(std::bit_cast<std::uint32_t>(kLarge) * area),
        ties_up(mean.ties_up),
        has_ties(~area & 1),
        reciprocal(1 / static_cast<float>(std::max(area, 1U))) {}

  // Only the low 16 bits are the result.
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(std::uint32_t sum) const {
    const auto estimate = with_bits_of<std::uint32_t>(
        fmaf(static_cast<float>(static_cast<std::int32_t>(sum)), reciprocal, kLarge));
    return estimate +
           ((estimate * area - large_areas - ((estimate | ties_up) & has_ties) - sum) >> 31);
  }
};

// The same, for the plain sum of a square of pixels.
template <int kFactor>
CUDAGRAY_HOST_DEVICE std::uint32_t mean_of_square(std::uint32_t sum) {
  constexpr std::uint32_t kArea = kFactor * kFactor;
  const std::uint32_t tie_goes_up = kFactor == 2 ? 1 : kFactor % 2 == 0 ? sum / kArea % 2 : 0;
  return (sum + (kArea - 1) / 2 + tie_goes_up) / kArea;
}

// Calls `use` with the factor if `area` shrinks both sides by 2, 3 or 4, which have loops of their
// own.
bool with_whole_factor(const Conversion& conversion, auto use) {
  const auto offer = [&]<int kFactor>(std::integral_constant<int, kFactor> factor) {
    const bool fits =
        conversion.scale_method == ScaleMethod::kArea &&
        extent_of(conversion.source()) ==
            Extent{kFactor * conversion.scaled().width, kFactor * conversion.scaled().height};
    if (fits) {
      use(factor);
    }
    return fits;
  };
  return offer(std::integral_constant<int, 2>()) || offer(std::integral_constant<int, 3>()) ||
         offer(std::integral_constant<int, 4>());
}

}  // namespace cudagray
