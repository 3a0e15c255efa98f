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

struct RowRange {
  int begin;
  int end;

  [[nodiscard]] int count() const { return end - begin; }
};

// What caps fix for a whole stream. The stride is not here: it may change with every frame.
struct FrameShape {
  int width;
  int height;
  int pixel_size;

  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(width) * pixel_size;
  }
  [[nodiscard]] std::size_t bytes() const { return row_bytes() * height; }
  [[nodiscard]] FrameShape gray() const { return {width, height, 1}; }
  [[nodiscard]] FrameShape part(RowRange rows) const { return {width, rows.count(), pixel_size}; }
  bool operator==(const FrameShape&) const = default;
};

enum class Location { kHost, kDevice };

template <typename Byte>
struct Plane {
  Byte* data;             // The picture's top row.
  std::ptrdiff_t stride;  // Negative where the rows are stored bottom-up.

  [[nodiscard]] Byte* row(int y) const { return data + y * stride; }
  [[nodiscard]] Plane flipped(int height) const { return {row(height - 1), -stride}; }
  [[nodiscard]] Plane in_memory_order(int height) const {
    return stride < 0 ? flipped(height) : *this;
  }
  [[nodiscard]] Plane part(RowRange rows) const { return {row(rows.begin), stride}; }
  [[nodiscard]] bool is_aligned(std::size_t bytes) const {
    return (reinterpret_cast<std::uintptr_t>(data) | stride) % bytes == 0;
  }
  [[nodiscard]] Plane<const Byte> read_only() const { return {data, stride}; }
};

using InputPlane = Plane<const std::uint8_t>;
using OutputPlane = Plane<std::uint8_t>;

}  // namespace cudagray
