// Which of the input's metas reach the output, and in what form.
#pragma once

#include "caps/frame_format.hpp"
#include "core/geometry.hpp"

namespace cudagray {

// Where positions go, from the input's uncropped frame.
struct Move : Geometry {
  bool crops;
  const GstVideoInfo& in;
  const GstVideoInfo& out;
};

// Copies `meta` if it still holds for the grey picture.
void carry_meta(GstMeta* meta, GstBuffer* in, GstBuffer* out, const Move& move);

// A producer may mark fields in its GstVideoMeta as well as in the buffer's flags, which `out` has
// already. Fields that were scaled as one frame lose both marks.
void carry_field_flags(GstBuffer* in, GstBuffer* out, const FrameFormat& input,
                       const FrameFormat& output);

}  // namespace cudagray
