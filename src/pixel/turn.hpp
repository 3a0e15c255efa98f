// The step after scaling: which pixel of the grey comes to lie where.
#pragma once

#include "core/image.hpp"

namespace cudagray {

// Clockwise by quarters, and then mirrored left to right.
struct Turn {
  int quarters = 0;  // From 0 to 3.
  bool mirrors = false;

  // Every turn is also this: either side runs backwards or not, and then the two may change places.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE bool reverses_x() const {
    return swaps_sides() ? quarters == 3 : (quarters == 2) != mirrors;
  }
  [[nodiscard]] CUDAGRAY_HOST_DEVICE bool reverses_y() const {
    return swaps_sides() ? (quarters == 1) != mirrors : quarters == 2;
  }
  [[nodiscard]] CUDAGRAY_HOST_DEVICE bool swaps_sides() const { return quarters % 2 != 0; }

  [[nodiscard]] CUDAGRAY_HOST_DEVICE Turn inverse() const {
    return {mirrors ? quarters : -quarters & 3, mirrors};
  }
  [[nodiscard]] Turn followed_by(Turn next) const {
    return {(quarters + (mirrors ? -next.quarters : next.quarters)) & 3, mirrors != next.mirrors};
  }

  [[nodiscard]] CUDAGRAY_HOST_DEVICE Extent of(Extent size) const {
    return swaps_sides() ? Extent{size.height, size.width} : size;
  }
  // Where a part of a picture comes to lie.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Rect of(const Rect& part, Extent picture) const {
    const int x = reverses_x() ? picture.width - part.x - part.width : part.x;
    const int y = reverses_y() ? picture.height - part.y - part.height : part.y;
    return swaps_sides() ? Rect{y, x, part.height, part.width}
                         : Rect{x, y, part.width, part.height};
  }

  bool operator==(const Turn&) const = default;
};

// A plane that holds a turned picture, by the places that its pixels had before the turn.
struct TurnedPlane {
  std::uint8_t* data;
  int across;
  int down;

  CUDAGRAY_HOST_DEVICE TurnedPlane(const OutputPlane& plane, Turn turn) {
    const int size = plane.shape.pixel_size;
    const auto stride = static_cast<int>(plane.stride);
    data = plane.cropped(turn.of({0, 0, 1, 1}, turn.of(plane.shape.extent()))).data;
    across = (turn.swaps_sides() ? stride : size) * (turn.reverses_x() ? -1 : 1);
    down = (turn.swaps_sides() ? size : stride) * (turn.reverses_y() ? -1 : 1);
  }

  [[nodiscard]] CUDAGRAY_HOST_DEVICE std::uint8_t* at(int x, int y) const {
    return data + std::int64_t{x} * across + std::int64_t{y} * down;
  }
  [[nodiscard]] TurnedPlane from(int x, int y) const {
    TurnedPlane rest = *this;
    rest.data = at(x, y);
    return rest;
  }
};

}  // namespace cudagray
