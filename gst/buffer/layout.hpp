// Where a buffer's picture lies. gst_video_frame_map trusts caps and metas; this checks them.
#pragma once

#include <optional>
#include <string>

#include "caps/frame_format.hpp"
#include "core/geometry.hpp"

namespace cudagray {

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

// A smaller crop, if the picture is scaled: this part of it then fills the output. An output of the
// input's size leaves such a crop to downstream.
std::optional<Crop> scaled_crop(GstBuffer* buffer, const FrameFormat& in, const FrameFormat& out);

// That crop in rows of the buffer, which may be a field. Throws a FormatError if it is no picture.
Crop in_buffer_rows(const Crop& crop, const FrameFormat& format);

// What errors call a buffer on that side of the element.
const char* buffer_name(GstPadDirection side);

}  // namespace cudagray
