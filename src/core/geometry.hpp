// Which part of a picture is converted, to what size, and where it comes to lie.
#pragma once

#include <cmath>

#include "pixel/turn.hpp"

namespace cudagray {

// A picture's shape, in any unit. It gives the side that keeps it, as the nearest positive multiple
// of `multiple`, which may be past the limits.
struct AspectRatio {
  double wide;
  double high = 1;

  // Of a turned picture, whose pixels were `pixel_aspect` times as wide as high.
  CUDAGRAY_HOST_DEVICE static AspectRatio of(Extent size, Turn turn, double pixel_aspect = 1) {
    const double wide = size.width * pixel_aspect;
    const double high = size.height;
    return turn.swaps_sides() ? AspectRatio{high, wide} : AspectRatio{wide, high};
  }

  [[nodiscard]] CUDAGRAY_HOST_DEVICE int width_for(int height, int multiple = 1) const {
    return rounded(height * wide / high, multiple);
  }
  [[nodiscard]] CUDAGRAY_HOST_DEVICE int height_for(int width, int multiple = 1) const {
    return rounded(width * high / wide, multiple);
  }

  // As large as fits, and in the middle.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Rect fitted_in(Extent room) const {
    const bool is_wide = wide * room.height > high * room.width;
    const int width = is_wide ? room.width : width_for(room.height);
    const int height = is_wide ? height_for(room.width) : room.height;
    return {(room.width - width) / 2, (room.height - height) / 2, width, height};
  }

 private:
  CUDAGRAY_HOST_DEVICE static int rounded(double side, int multiple) {
    const int most = INT32_MAX / multiple;
    return multiple * static_cast<int>(fmin(fmax(round(side / multiple), 1.), 1. * most));
  }
};

// The size that a user asks for, in which a side of 0 keeps the shape, and two keep the size.
Extent size_for(Extent asked, Extent source, Turn turn, double pixel_aspect = 1);

// The part `from` of an input is scaled and turned, and fills the part `to` of an output.
struct Geometry {
  Rect from;
  Turn turn;
  Rect to;

  // A pixel of either side is so many times as wide as it is high.
  CUDAGRAY_HOST_DEVICE static Geometry of(const Rect& from, Turn turn, Extent output,
                                          bool add_borders, double input_aspect = 1,
                                          double output_aspect = 1) {
    if (!add_borders) {
      return {from, turn, all_of(output)};
    }
    const double aspect =
        turn.swaps_sides() ? input_aspect * output_aspect : input_aspect / output_aspect;
    return {from, turn, AspectRatio::of(extent_of(from), turn, aspect).fitted_in(output)};
  }

  // Before the turn.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Extent scaled() const { return turn.of(extent_of(to)); }

  [[nodiscard]] Transform transform(ScaleMethod method = ScaleMethod::kArea) const;
};

inline constexpr Transform kIdentity{{{1, 0, 0}, {0, 1, 0}}};

// The matrix that does `first` and then `second`.
Transform chained(const Transform& first, const Transform& second);

// It is empty if they do not meet.
Rect intersection(const Rect& one, const Rect& other);

// What lies around `picture`, which touches two opposite sides of its room. Either may be empty.
inline std::array<Rect, 2> borders_around(const Rect& picture, Extent room) {
  const int right = picture.x + picture.width;
  const int bottom = picture.y + picture.height;
  if (picture.width == room.width) {
    return {{{0, 0, room.width, picture.y}, {0, bottom, room.width, room.height - bottom}}};
  }
  return {{{0, 0, picture.x, room.height}, {right, 0, room.width - right, room.height}}};
}

// These throw a std::invalid_argument that says what was expected.
void check_crop(const Rect& crop);
void check_crop(const Rect& crop, Extent picture);

}  // namespace cudagray
