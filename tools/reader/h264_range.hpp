#pragma once

#include <gst/gst.h>

namespace cudagray {

// Whether H.264 caps hold the stream's headers, as those from MP4 and Matroska do, and these say
// limited range or nothing. h264parse tells the range only along with a description of the colours.
bool headers_show_limited_range(const GstStructure* caps);

}  // namespace cudagray
