#pragma once

#include <gst/video/video.h>

#include "pixel/turn.hpp"

namespace cudagray {

// A new rectangle with the turned pixels of this one, to be drawn at `place`.
GstVideoOverlayRectangle* moved_overlay(GstVideoOverlayRectangle* rectangle, Turn turn,
                                        const Rect& place);

}  // namespace cudagray
