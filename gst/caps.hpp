// The rules of negotiation, as pure functions.
#pragma once

#include <gst/video/video.h>

#include "image.hpp"
#include "refs.hpp"

namespace cudagray {

Ref<GstCaps> rgb_caps();
Ref<GstCaps> gray_caps();

// What the opposite pad can carry while the pad in `direction` carries `caps`.
Ref<GstCaps> opposite_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter);

// Throws unless `caps` describe one video format.
GstVideoInfo video_info_of(const GstCaps* caps);

FrameShape shape_of(const GstVideoInfo& info);
PixelLayout layout_of(const GstVideoInfo& info);

}  // namespace cudagray
