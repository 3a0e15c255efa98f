// The keywords that both modules get from Python's `steps`.
#pragma once

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "core/formats.hpp"

namespace cudagray {

// In the order of Options, without `n_threads`. The first three are places in their enumerations.
using StepKeywords = std::tuple<int, int, int, int, std::optional<std::array<int, 4>>, int, bool,
                                bool, int, float, float>;

inline Options options_of(const StepKeywords& keywords, int n_threads = 0) {
  const auto& [method, scale_method, input_range, significant_bits, crop, rotate, mirror,
               add_borders, border_value, mean, deviation] = keywords;
  return {Method(method),
          ScaleMethod(scale_method),
          InputRange(input_range),
          significant_bits,
          n_threads,
          crop ? std::optional(std::bit_cast<Rect>(*crop)) : std::nullopt,
          rotate,
          mirror,
          add_borders,
          border_value,
          mean,
          deviation};
}

// By its place among Python's `DTYPES`.
inline const PixelFormat& gray_format_at(std::size_t place) {
  return *std::to_array(kGrayFormats).at(place);
}

}  // namespace cudagray
