// Where a buffer's picture lies. gst_video_frame_map trusts caps and metas; this checks them.
#pragma once

#include <optional>
#include <string>

#include "caps/frame_format.hpp"

namespace cudagray {

// As a meta has it, which may be any numbers.
struct Crop {
  std::uint32_t x;
  std::uint32_t y;
  std::uint32_t width;
  std::uint32_t height;

  [[nodiscard]] bool lies_within(std::int64_t columns, std::int64_t rows) const {
    return std::int64_t{x} + width <= columns && std::int64_t{y} + height <= rows;
  }

  // The nearest crop of the same size that does lie within a picture, which must be as large.
  [[nodiscard]] Crop moved_into(std::uint32_t columns, std::uint32_t rows) const {
    return {std::min(x, columns - width), std::min(y, rows - height), width, height};
  }

  // Once its buffer has been validated.
  [[nodiscard]] Rect rect() const { return {int(x), int(y), int(width), int(height)}; }
};

// Offsets count from the buffer's start, and all lie inside it.
struct PlaneLayout {
  gsize begin;    // The picture's lowest byte...
  gsize end;      // ...and one past its highest.
  gsize top_row;  // Not `begin` if the stride is negative.
  gssize stride;
  PlaneShape shape;
};

// The planes that a conversion reads, or all of an output's.
struct FrameLayout {
  std::array<PlaneLayout, 3> planes{};
  int count = 0;
  Point origin{};  // Of the picture, in the buffer's frame.
};

// Touches no pixel. Throws a FormatError that says what was expected and what came. If the
// buffer may mean another layout, it says so in `warning`, unless that is null.
FrameLayout find_picture(GstBuffer* buffer, const FrameFormat& format, GstPadDirection side,
                         std::string* warning);

// The part of the buffer's frame that is its picture, if its crop has the caps' size.
std::optional<Crop> applied_crop(GstBuffer* buffer, const FrameFormat& format);

// A crop of another size, which lies inside that picture.
std::optional<Crop> smaller_crop(GstBuffer* buffer, const FrameFormat& format);

// That crop in rows of the buffer, which may be a field. Throws a FormatError if it is no picture.
Rect in_buffer_rows(const Crop& crop, const FrameFormat& format);

// What errors call a buffer on that side of the element.
const char* buffer_name(GstPadDirection side);

}  // namespace cudagray
