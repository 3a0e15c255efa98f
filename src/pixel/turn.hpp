// The step after scaling: which pixel of the grey comes to lie where.
#pragma once

#include <utility>

#include "core/image.hpp"

namespace cudagray {

// Clockwise by quarters, and then mirrored left to right.
struct Turn {
  int quarters = 0;  // From 0 to 3.
  bool mirrors = false;

  [[nodiscard]] bool swaps_sides() const { return quarters % 2 != 0; }
  [[nodiscard]] PlaneShape of(PlaneShape shape) const {
    return swaps_sides() ? PlaneShape{shape.height, shape.width, shape.pixel_size} : shape;
  }
  bool operator==(const Turn&) const = default;
};

// A plane as it looks when turned. Only the steps from one pixel to the next change.
struct TurnedPlane {
  const std::uint8_t* data;
  std::ptrdiff_t across;
  std::ptrdiff_t down;

  TurnedPlane(InputPlane plane, Turn turn)
      : data(plane.data), across(plane.shape.pixel_size), down(plane.stride) {
    PlaneShape shape = plane.shape;
    for (int quarter = 0; quarter < turn.quarters; ++quarter) {
      data += (shape.height - 1) * down;
      down = std::exchange(across, -down);
      std::swap(shape.width, shape.height);
    }
    if (turn.mirrors) {
      data += (shape.width - 1) * across;
      across = -across;
    }
  }

  [[nodiscard]] CUDAGRAY_HOST_DEVICE const std::uint8_t* at(int x, int y) const {
    return data + x * across + y * down;
  }
};

}  // namespace cudagray
