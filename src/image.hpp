// Non-owning views of pixel rows.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudagray {

// Where the colours sit in a packed pixel. A fourth byte, alpha or padding, is ignored.
struct PixelLayout {
  int size;
  int red;
  int green;
  int blue;
};

// What caps fix for a whole stream. The stride is not here: it may change with every frame.
struct FrameShape {
  int width;
  int height;
  int pixel_size;

  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(width) * pixel_size;
  }
  [[nodiscard]] FrameShape gray() const { return {width, height, 1}; }
  bool operator==(const FrameShape&) const = default;
};

enum class Location { kHost, kDevice };

template <typename Byte>
struct Plane {
  Byte* data;
  std::size_t stride;
};

using InputPlane = Plane<const std::uint8_t>;
using OutputPlane = Plane<std::uint8_t>;

}  // namespace cudagray
