// The third step, where the sizes differ: which input pixels an output pixel covers, and their
// mean.
#pragma once

#include <numeric>

#include "core/conversion.hpp"

#ifdef __CUDA_ARCH__
#define CUDAGRAY_NO_UNROLL _Pragma("unroll 1")
#else
#define CUDAGRAY_NO_UNROLL
#endif

namespace cudagray {

// Where an output pixel begins: this many units into an input pixel.
struct Edge {
  std::int32_t pixel;
  std::uint32_t units;

  [[nodiscard]] CUDAGRAY_HOST_DEVICE int rounded_up() const { return pixel + (units > 0 ? 1 : 0); }
};

// One side of the picture, measured in units that make both kinds of pixel a whole number long.
struct Axis {
  // An edge lies at least 2^-18 short of the next pixel, and the step's error adds up to 2^-22.
  static constexpr int kStepBits = 40;

  std::uint32_t in_units;
  std::uint32_t out_units;
  std::uint64_t step;  // Input pixels for each output pixel, rounded up.

  Axis(int in, int out)
      : in_units(out / std::gcd(in, out)),
        out_units(in / std::gcd(in, out)),
        step(divide_up(std::size_t{out_units} << kStepBits, in_units)) {}

  // Its `pixel` is the one that `nearest` takes. The products may wrap, as their difference cannot.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Edge edge(std::uint32_t out) const {
    const auto pixel = static_cast<std::uint32_t>(out * step >> kStepBits);
    return {static_cast<std::int32_t>(pixel), out * out_units - pixel * in_units};
  }
};

// The input pixels under some output pixels, from `begin` up to `end`.
struct Span {
  int begin;
  int end;
  std::uint32_t whole;   // The units in a pixel...
  std::uint32_t before;  // ...those of the first that lie outside the span...
  std::uint32_t after;   // ...and those of the last.

  CUDAGRAY_HOST_DEVICE Span(const Axis& axis, int out, int count = 1) : whole(axis.in_units) {
    const Edge first = axis.edge(out);
    const Edge last = axis.edge(out + count);
    begin = first.pixel;
    end = last.rounded_up();
    before = first.units;
    after = last.units > 0 ? whole - last.units : 0;
  }

  [[nodiscard]] CUDAGRAY_HOST_DEVICE std::uint32_t weight(int pixel) const {
    return whole - (pixel == begin ? before : 0) - (pixel == end - 1 ? after : 0);
  }

  // The weighted sum over its pixels from `from` up to `to`. `values` begins at the first of them.
  template <typename Sum, typename Value>
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Sum sum(const Value* values, int from, int to) const {
    const Value* value = values;
    Sum total = *value;
    CUDAGRAY_NO_UNROLL  // Most spans are a few pixels long.
        while (value != values + (to - from - 1)) {
      total += *++value;
    }
    return whole * total - Sum{from == begin ? before : 0} * *values -
           Sum{to == end ? after : 0} * *value;
  }
};

// From a weighted sum to grey. Ties go to the even value, but up where both sides are halved, as
// they do in OpenCV.
struct Mean {
  static constexpr int kReciprocalBits = 48;  // A sum has at most 16 + 31.

  std::uint32_t area;
  std::uint32_t ties_up;
  std::uint64_t reciprocal;
  bool is_narrow;  // Whether 31 bits hold every sum.

  Mean(const Axis& across, const Axis& down, std::uint64_t white)
      : area(across.out_units * down.out_units),
        ties_up(across.out_units == 2 && down.out_units == 2 && across.in_units == 1 &&
                down.in_units == 1),
        reciprocal((1ULL << kReciprocalBits) / area),
        is_narrow(area * white < 1U << 31) {}

  // The estimate falls short by less than a half, so the result is that or the next.
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(std::uint64_t sum) const {
    const auto estimate = static_cast<std::uint32_t>(sum * reciprocal >> kReciprocalBits);
    const std::uint32_t rest = static_cast<std::uint32_t>(sum) - estimate * area;
    return estimate + (rest > (area - ((estimate | ties_up) & 1)) / 2 ? 1 : 0);
  }
};

// The same, for the plain sum of a square of pixels.
template <int kFactor>
CUDAGRAY_HOST_DEVICE std::uint32_t mean_of_square(std::uint32_t sum) {
  constexpr std::uint32_t kArea = kFactor * kFactor;
  const std::uint32_t tie_goes_up = kFactor == 2 ? 1 : kFactor % 2 == 0 ? sum / kArea % 2 : 0;
  return (sum + (kArea - 1) / 2 + tie_goes_up) / kArea;
}

// Calls `use` with the factor if both sides shrink by 2, 3 or 4, which have loops of their own.
bool with_whole_factor(const Conversion& conversion, auto use) {
  const auto offer = [&]<int kFactor>(std::integral_constant<int, kFactor> factor) {
    const bool fits = conversion.in.width == kFactor * conversion.out.width &&
                      conversion.in.height == kFactor * conversion.out.height;
    if (fits) {
      use(factor);
    }
    return fits;
  };
  return offer(std::integral_constant<int, 2>()) || offer(std::integral_constant<int, 3>()) ||
         offer(std::integral_constant<int, 4>());
}

}  // namespace cudagray
