#pragma once

#include <gst/video/video.h>

#include "pixel/turn.hpp"

namespace cudagray {

// A new rectangle with the turned pixels of this one, which come to lie at `place`. It holds only
// those that lie in `shown`, which is a part of that.
GstVideoOverlayRectangle* moved_overlay(GstVideoOverlayRectangle* rectangle, Turn turn,
                                        const Rect& place, const Rect& shown);

}  // namespace cudagray
