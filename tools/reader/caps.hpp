// Short questions to put to caps and samples.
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

// None for a source that counts bytes, as filesrc does.
inline GstClockTime stream_time_of(GstSample* frame) {
  const GstSegment* segment = gst_sample_get_segment(frame);
  return segment->format == GST_FORMAT_TIME
             ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME,
                                          gst_sample_get_buffer(frame)->pts)
             : GST_CLOCK_TIME_NONE;
}

}  // namespace cudagray
