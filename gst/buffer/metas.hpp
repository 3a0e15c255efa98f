// Which of the input's metas reach the output, and in what form.
#pragma once

#include "caps/frame_format.hpp"

namespace cudagray {

// Copies `meta` if it still holds for the grey picture. Positions follow the crop and the scale.
void carry_meta(GstMeta* meta, GstBuffer* in, GstBuffer* out, const FrameFormat& input,
                const FrameFormat& output);

// A producer may mark fields in its GstVideoMeta as well as in the buffer's flags, which `out` has
// already. Fields that were scaled as one frame lose both marks.
void carry_field_flags(GstBuffer* in, GstBuffer* out, const FrameFormat& input,
                       const FrameFormat& output);

}  // namespace cudagray
