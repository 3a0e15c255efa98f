// What a frame is: its format and size, and views of its rows.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace cudagray {

constexpr std::size_t divide_up(std::size_t dividend, std::size_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return divide_up(value, multiple) * multiple;
}

enum class ColorModel { kRgb, kYuv, kGray };
enum class Range { kLimited, kFull };
enum class Location { kHost, kDevice };

// The samples that make grey, which all lie in the first plane.
struct PixelFormat {
  const char* name;
  ColorModel model;
  int pixel_size;                // In bytes, as the offsets are.
  std::array<int, 3> offsets{};  // Of red, green and blue, or of luma alone.
  int depth = 8;
  int shift = 0;  // The unused bits below a sample, in its little-endian word.
};

struct RowRange {
  int begin;
  int end;

  [[nodiscard]] int count() const { return end - begin; }
};

struct PlaneShape {
  int width;
  int height;
  int pixel_size;

  [[nodiscard]] std::size_t row_bytes() const { return std::size_t{1} * width * pixel_size; }
  [[nodiscard]] std::size_t bytes() const { return row_bytes() * height; }
  bool operator==(const PlaneShape&) const = default;
};

// One side of a conversion. The stride is not here: it may change with every frame.
struct ImageSpec {
  const PixelFormat* format;
  int width;
  int height;
  Range range = Range::kFull;
  Location location = Location::kHost;

  [[nodiscard]] PlaneShape shape() const { return {width, height, format->pixel_size}; }
  [[nodiscard]] bool on_host() const { return location == Location::kHost; }
  bool operator==(const ImageSpec&) const = default;
};

// A view, which owns nothing.
template <typename Byte>
struct Plane {
  Byte* data;             // The picture's top row.
  std::ptrdiff_t stride;  // Negative where the rows are stored bottom-up.
  PlaneShape shape;

  [[nodiscard]] Byte* row(int y) const { return data + y * stride; }
  [[nodiscard]] RowRange rows() const { return {0, shape.height}; }
  [[nodiscard]] Plane part(RowRange rows) const {
    return {row(rows.begin), stride, {shape.width, rows.count(), shape.pixel_size}};
  }
  [[nodiscard]] Plane flipped() const { return {row(shape.height - 1), -stride, shape}; }
  [[nodiscard]] Plane in_memory_order() const { return stride < 0 ? flipped() : *this; }
  [[nodiscard]] bool is_aligned(std::size_t bytes) const {
    return (reinterpret_cast<std::uintptr_t>(data) | stride) % bytes == 0;
  }
  template <std::same_as<const Byte> ReadOnly>
  operator Plane<ReadOnly>() const {
    return {data, stride, shape};
  }
};

using InputPlane = Plane<const std::uint8_t>;
using OutputPlane = Plane<std::uint8_t>;

// Zeroes `padding` bytes after each row. They are seldom anything else, and a store would take the
// cache line from a GPU that is writing the row, so it looks first.
inline void clear_padding(OutputPlane plane, int padding) {
  for (int y = 0; padding > 0 && y < plane.shape.height; ++y) {
    std::uint8_t* end = plane.row(y) + plane.shape.row_bytes();
    if (std::count(end, end + padding, 0) != padding) {
      std::fill_n(end, padding, 0);
    }
  }
}

}  // namespace cudagray
