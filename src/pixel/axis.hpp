// Scaling along one side: which input pixels an output pixel covers, and what each of them weighs.
#pragma once

#include <cmath>

#include "core/image.hpp"

namespace cudagray {

// The input pixels from `begin` up to `end`. Each weighs `whole`, but for these two.
struct Span {
  int begin;
  int end;
  std::uint32_t whole;
  std::uint32_t before;  // The first weighs so much less...
  std::uint32_t after;   // ...and the last so much.

  [[nodiscard]] CUDAGRAY_HOST_DEVICE int count() const { return end - begin; }
  [[nodiscard]] CUDAGRAY_HOST_DEVICE std::uint32_t weight(int pixel) const {
    return whole - (pixel == begin ? before : 0) - (pixel == end - 1 ? after : 0);
  }
};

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

  ScaleMethod method;
  int length;  // The input's.
  std::uint32_t in_units;
  std::uint32_t out_units;
  std::uint32_t one;   // For `bilinear`: the sum of its two weights, which is the white plus 1.
  std::uint64_t step;  // Input pixels for each output pixel, rounded up...
  double real_step;    // ...and as OpenCV has them.

  // `common` divides both lengths. The larger it is, the smaller the sums are.
  CUDAGRAY_HOST_DEVICE Axis(int in, int out, ScaleMethod scaling, std::uint32_t white, int common)
      : method(scaling),
        length(in),
        in_units(out / common),
        out_units(in / common),
        one(white + 1),
        step(((std::uint64_t{out_units} << kStepBits) + in_units - 1) / in_units),
        real_step(1 / (static_cast<double>(out) / in)) {}

  [[nodiscard]] CUDAGRAY_HOST_DEVICE bool halves() const { return out_units == 2 * in_units; }

  // The sum of a span's weights.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE std::uint32_t total() const {
    return method == ScaleMethod::kArea ? out_units : method == ScaleMethod::kBilinear ? one : 1;
  }

  [[nodiscard]] int longest_span() const {
    return method == ScaleMethod::kArea ? static_cast<int>(divide_up(out_units - 1, in_units)) + 1
                                        : 2;
  }

  // The products may wrap, as their difference cannot.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Edge edge(std::uint32_t out) const {
    const auto pixel = static_cast<std::uint32_t>(out * step >> kStepBits);
    return {static_cast<std::int32_t>(pixel), out * out_units - pixel * in_units};
  }

  // Neither end goes back as `out` grows.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Span span(int out) const {
    if (method == ScaleMethod::kBilinear) {
      const double place = real_step * (out + 0.5) - 0.5;
      const int first = clamped(static_cast<int>(place), 0, length - 1);
      const auto second = static_cast<std::int32_t>(rint((place - first) * one));
      const auto weight = static_cast<std::uint32_t>(second);
      return second > 0 && first < length - 1 ? Span{first, first + 2, one, weight, one - weight}
                                              : Span{first, first + 1, one, 0, 0};
    }
    const Edge first = edge(out);
    if (method == ScaleMethod::kNearest) {
      return {first.pixel, first.pixel + 1, 1, 0, 0};
    }
    const Edge last = edge(out + 1);
    return {first.pixel, last.rounded_up(), in_units, first.units,
            last.units > 0 ? in_units - last.units : 0};
  }
};

}  // namespace cudagray
