// Which of the input's metas reach the output, and in what form.
#pragma once

#include "caps/frame_format.hpp"

namespace cudagray {

// Copies `meta` if it still holds for the grey picture. Positions move with the input's crop.
void carry_meta(GstMeta* meta, GstBuffer* in, GstBuffer* out, const FrameFormat& input);

// A producer may mark fields in its GstVideoMeta as well as in the buffer's flags.
void copy_frame_flags(GstBuffer* in, GstBuffer* out);

}  // namespace cudagray
