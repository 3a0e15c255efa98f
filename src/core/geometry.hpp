// Which part of a picture is converted, and to what size.
#pragma once

#include <cmath>

#include "core/conversion.hpp"

namespace cudagray {

struct Crop {
  std::uint32_t x;
  std::uint32_t y;
  std::uint32_t width;
  std::uint32_t height;

  [[nodiscard]] bool lies_within(std::int64_t columns, std::int64_t rows) const {
    return std::int64_t{x} + width <= columns && std::int64_t{y} + height <= rows;
  }

  // The nearest crop of the same size that does lie within a picture, which must be as large.
  [[nodiscard]] Crop moved_into(std::uint32_t columns, std::uint32_t rows) const {
    return {std::min(x, columns - width), std::min(y, rows - height), width, height};
  }
};

// Narrows a conversion and its input to a crop that lies within that input.
inline void crop_input(Conversion& conversion, InputImage& in, const Crop& crop) {
  conversion.origin = {conversion.origin.x + crop.x, conversion.origin.y + crop.y};
  conversion.in.width = static_cast<int>(crop.width);
  conversion.in.height = static_cast<int>(crop.height);
  in = in.cropped({crop.x, crop.y}, conversion.in.width, conversion.in.height);
}

// A picture's shape, in any unit. It gives the side that keeps it, as the nearest positive multiple
// of `multiple`, which may be past the limits.
struct AspectRatio {
  double wide;
  double high = 1;

  [[nodiscard]] int width_for(int height, int multiple = 1) const {
    return rounded(height * wide / high, multiple);
  }
  [[nodiscard]] int height_for(int width, int multiple = 1) const {
    return rounded(width * high / wide, multiple);
  }

 private:
  static int rounded(double side, int multiple) {
    return multiple * static_cast<int>(
                          std::clamp<double>(std::round(side / multiple), 1, INT32_MAX / multiple));
  }
};

}  // namespace cudagray
