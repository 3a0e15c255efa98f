// What a frame is: its format and size, and views of its rows.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cudagray/cudagray.hpp"

#ifdef __CUDACC__
#define CUDAGRAY_HOST_DEVICE __host__ __device__
#else
#define CUDAGRAY_HOST_DEVICE
#endif

namespace cudagray {

constexpr std::size_t divide_up(std::size_t dividend, std::size_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return divide_up(value, multiple) * multiple;
}

enum class ColorModel { kRgb, kYuv, kGray, kBayer };
enum class Range { kLimited, kFull };

// The samples that make grey. Each is a byte, or at a depth above 8 a 16-bit word.
struct PixelFormat {
  const char* name;
  ColorModel model;
  int pixel_size;  // In bytes, in one plane.
  // Which of a pixel's samples, or planes, are red, green and blue, or luma alone. For Bayer, which
  // of a 2x2 cell's is red.
  std::array<int, 3> places{};
  int depth = 8;
  int shift = 0;   // The unused bits below a sample, in its word.
  int planes = 1;  // That hold these samples: the first, or the first three.
  bool big_endian = false;
  bool is_float = false;
};

struct Point {
  std::int64_t x = 0;
  std::int64_t y = 0;
};

struct Extent {
  int width;
  int height;

  bool operator==(const Extent&) const = default;
};

inline bool operator==(const Rect& one, const Rect& other) {
  return one.x == other.x && one.y == other.y && one.width == other.width &&
         one.height == other.height;
}

CUDAGRAY_HOST_DEVICE inline Extent extent_of(const Rect& rect) { return {rect.width, rect.height}; }
CUDAGRAY_HOST_DEVICE inline Rect all_of(Extent size) { return {0, 0, size.width, size.height}; }

CUDAGRAY_HOST_DEVICE inline int smaller(int one, int other) { return one < other ? one : other; }
CUDAGRAY_HOST_DEVICE inline int clamped(int value, int least, int most) {
  return value < least ? least : value > most ? most : value;
}

struct RowRange {
  int begin;
  int end;

  [[nodiscard]] int count() const { return end - begin; }
};

struct PlaneShape {
  int width;
  int height;
  int pixel_size;

  [[nodiscard]] CUDAGRAY_HOST_DEVICE Extent extent() const { return {width, height}; }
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

  [[nodiscard]] Extent extent() const { return {width, height}; }
  [[nodiscard]] PlaneShape shape() const { return {width, height, format->pixel_size}; }
  [[nodiscard]] std::size_t bytes() const { return shape().bytes() * format->planes; }
  [[nodiscard]] bool on_host() const { return location == Location::kHost; }
  bool operator==(const ImageSpec&) const = default;
};

// A view, which owns nothing.
template <typename Byte>
struct Plane {
  Byte* data;             // The picture's top row.
  std::ptrdiff_t stride;  // Negative where the rows are stored bottom-up.
  PlaneShape shape;

  // A stride has 32 bits at most, which makes this one instruction on a GPU.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Byte* row(int y) const {
    return data + std::int64_t{y} * static_cast<std::int32_t>(stride);
  }
  [[nodiscard]] RowRange rows() const { return {0, shape.height}; }
  [[nodiscard]] Plane part(RowRange rows) const {
    return {row(rows.begin), stride, {shape.width, rows.count(), shape.pixel_size}};
  }
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Plane cropped(const Rect& rect) const {
    return {row(rect.y) + std::int64_t{rect.x} * shape.pixel_size,
            stride,
            {rect.width, rect.height, shape.pixel_size}};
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

// The planes of a frame that a conversion touches. An input's all have one shape. An output's are
// its grey, and then any chroma.
template <typename Byte>
struct Image {
  Plane<Byte> planes[3];
  int count = 1;

  [[nodiscard]] const Plane<Byte>* begin() const { return planes; }
  [[nodiscard]] const Plane<Byte>* end() const { return planes + count; }
  [[nodiscard]] std::span<const Plane<Byte>> chroma() const { return {begin() + 1, end()}; }
  [[nodiscard]] Image cropped(const Rect& rect) const {
    Image part = *this;
    std::ranges::transform(*this, part.planes, [&](auto plane) { return plane.cropped(rect); });
    return part;
  }
  [[nodiscard]] Image part(RowRange rows) const {
    return cropped({0, rows.begin, planes[0].shape.width, rows.count()});
  }
  template <std::same_as<const Byte> ReadOnly>
  operator Image<ReadOnly>() const {
    return {{planes[0], planes[1], planes[2]}, count};
  }
};

using InputImage = Image<const std::uint8_t>;
using OutputImage = Image<std::uint8_t>;

}  // namespace cudagray
