#include "core/geometry.hpp"

#include <numeric>

#include "core/limits.hpp"

namespace cudagray {
namespace {

std::string describe(const Rect& crop) {
  return text_of(crop.width, "x", crop.height, " at x=", crop.x, ", y=", crop.y);
}

}  // namespace

Extent size_for(Extent asked, Extent source, Turn turn, double pixel_aspect) {
  if (asked == Extent{}) {
    return turn.of(source);
  }
  const AspectRatio shape = AspectRatio::of(source, turn, pixel_aspect);
  return {asked.width != 0 ? asked.width : shape.width_for(asked.height),
          asked.height != 0 ? asked.height : shape.height_for(asked.width)};
}

Transform Geometry::transform(ScaleMethod method) const {
  const auto row = [&](int begin, int in, int out, bool reverses, bool is_down) {
    const double step = static_cast<double>(in) / out;
    // `nearest` takes the pixel at the corner, and rounds its place down by so much on average.
    const double first =
        method == ScaleMethod::kNearest ? (1. * std::gcd(in, out) / out - 1) / 2 : (step - 1) / 2;
    const int origin = (is_down ? to.y : to.x) + (reverses ? out - 1 : 0);
    const double slope = reverses ? -step : step;
    return std::array{is_down ? 0 : slope, is_down ? slope : 0, begin + first - slope * origin};
  };
  return {row(from.x, from.width, scaled().width, turn.reverses_x(), turn.swaps_sides()),
          row(from.y, from.height, scaled().height, turn.reverses_y(), !turn.swaps_sides())};
}

Transform chained(const Transform& first, const Transform& second) {
  Transform both{};
  for (int row = 0; row < 2; ++row) {
    for (int column = 0; column < 3; ++column) {
      both[row][column] = second[row][0] * first[0][column] + second[row][1] * first[1][column] +
                          (column == 2 ? second[row][2] : 0);
    }
  }
  return both;
}

Rect intersection(const Rect& one, const Rect& other) {
  const int x = std::max(one.x, other.x);
  const int y = std::max(one.y, other.y);
  const int width = std::min(one.x + one.width, other.x + other.width) - x;
  const int height = std::min(one.y + one.height, other.y + other.height) - y;
  return width > 0 && height > 0 ? Rect{x, y, width, height} : Rect{};
}

void check_crop(const Rect& crop) {
  if (std::min(crop.width, crop.height) < 1 || std::min(crop.x, crop.y) < 0 ||
      std::max({crop.x, crop.y, crop.width, crop.height}) > kLongestSide) {
    throw std::invalid_argument(
        text_of("crop needs an x and a y from 0, and a width and a height from 1, each up to ",
                kLongestSide, ", not ", describe(crop)));
  }
}

void check_crop(const Rect& crop, Extent picture) {
  check_crop(crop);
  if (crop.width > picture.width - crop.x || crop.height > picture.height - crop.y) {
    throw std::invalid_argument(text_of("crop must lie within the picture of ", picture.width, "x",
                                        picture.height, ", but is ", describe(crop)));
  }
}

}  // namespace cudagray
