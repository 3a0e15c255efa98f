// Where a buffer's picture lies. gst_video_frame_map trusts caps and metas; this checks them.
#pragma once

#include "caps.hpp"

namespace cudagray {

// Offsets count from the buffer's start, and all lie inside it.
struct FrameLayout {
  gsize begin;    // The picture's lowest byte...
  gsize end;      // ...and one past its highest.
  gsize top_row;  // Not `begin` if the stride is negative.
  gssize stride;
};

// Touches no pixel. Throws a FormatError that says what was expected and what came.
FrameLayout find_picture(GstBuffer* buffer, const FrameFormat& format, GstPadDirection side);

// Null if the buffer has no crop meta, or one that was never filled in.
const GstVideoCropMeta* crop_of(GstBuffer* buffer);

// What errors call a buffer on that side of the element.
const char* buffer_name(GstPadDirection side);

}  // namespace cudagray
