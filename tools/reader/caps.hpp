// Short questions to put to caps.
#pragma once

#include <gst/video/video.h>

namespace cudagray {

inline bool says(const GstStructure* caps, const char* field, const char* value) {
  return g_strcmp0(gst_structure_get_string(caps, field), value) == 0;
}

// For a Reader's frames, whose caps are always those of raw video.
inline GstVideoInfo info_of(GstSample* frame) {
  GstVideoInfo info;
  gst_video_info_from_caps(&info, gst_sample_get_caps(frame));
  return info;
}

}  // namespace cudagray
