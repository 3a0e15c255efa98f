// The sizes that a frame may have, in and out.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "core/image.hpp"
#include "core/text.hpp"

namespace cudagray {

// Within these, pixel indices fit 32 bits and a frame fits the `guint` of a GStreamer pool's size.
inline constexpr int kLongestSide = 262'144;
inline constexpr std::size_t kMostFrameBytes = 2UL << 30;
inline constexpr std::ptrdiff_t kLongestStride = INT32_MAX;  // That CUDA's copies take.

inline constexpr int kMostThreads = 1024;

constexpr int shortest_side(const PixelFormat& format) {
  return format.model == ColorModel::kBayer ? 3 : 1;
}

inline bool has_room_for_rows(InputPlane plane) {
  return plane.stride >= -kLongestStride && plane.stride <= kLongestStride &&
         std::cmp_greater_equal(std::abs(plane.stride), plane.shape.row_bytes());
}

inline bool is_too_large(const PixelFormat& format, std::int64_t width, std::int64_t height) {
  return std::max(width, height) > kLongestSide ||
         1UL * width * height * format.pixel_size * format.planes > kMostFrameBytes;
}

// `name` is what the error calls the image.
inline void check_size(const char* name, const PixelFormat& format, std::int64_t width,
                       std::int64_t height) {
  if (std::min(width, height) < shortest_side(format) || is_too_large(format, width, height)) {
    throw std::invalid_argument(text_of(name, " needs from ", shortest_side(format), " to ",
                                        kLongestSide, " pixels a side and at most 2 GiB, not ",
                                        width, "x", height, " of ", format.name));
  }
}

}  // namespace cudagray
