// The rules of negotiation, as pure functions.
#pragma once

#include <gst/video/video.h>

#include "core/image.hpp"
#include "util/refs.hpp"

namespace cudagray {

// What a pad takes in each kind of memory, as caps without features.
struct Formats {
  GstStaticCaps on_host;
  GstStaticCaps on_device;
};

extern Formats gray_formats;

// System memory first, then CUDAMemory if it is on offer. In each, frames and then single fields.
Ref<GstCaps> caps_for(Formats& formats, bool with_cuda_memory);

// What the opposite pad can carry while the pad in `direction` carries `caps`. System memory comes
// first whatever the filter's order, so a neighbour that can do either keeps to system memory.
Ref<GstCaps> opposite_caps(Formats& input, GstPadDirection direction, GstCaps* caps,
                           GstCaps* filter, bool with_cuda_memory);

// Fixed caps from `ours`: the first of them that are `accepted`, or else the very first. They have
// every field that `accepted` names, as most sinks refuse caps that leave one out.
Ref<GstCaps> choose_caps(GstCaps* ours, GstCaps* accepted);

// What fixed caps say of a pad's frames.
struct FrameFormat {
  GstVideoInfo info;
  Location location;

  bool operator==(const FrameFormat& other) const {
    return location == other.location && gst_video_info_is_equal(&info, &other.info);
  }
};

// Throws a FormatError unless `caps` describe one video format, of a size within the limits.
FrameFormat format_of(const GstCaps* caps);
bool describes_a_frame(const GstCaps* caps);

// Of one buffer, which under alternate interlacing is a field. Plane 0 is the one that is
// converted.
FrameShape shape_of(const GstVideoInfo& info, int plane = 0);

// The size of such a buffer with all its planes, if no row is padded.
std::size_t tight_size(const GstVideoInfo& info);

}  // namespace cudagray
