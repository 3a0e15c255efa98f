#pragma once

#include <algorithm>

#include "core/image.hpp"

namespace cudagray {

// Zeroes `padding` bytes after each row. They are seldom anything else, and a store would take the
// cache line from a GPU that is writing the row, so it looks first.
inline void clear_padding(OutputPlane plane, FrameShape shape, int padding) {
  for (int y = 0; padding > 0 && y < shape.height; ++y) {
    std::uint8_t* end = plane.row(y) + shape.row_bytes();
    if (std::count(end, end + padding, 0) != padding) {
      std::fill_n(end, padding, 0);
    }
  }
}

}  // namespace cudagray
