// What a viewer does to a frame and cudatogray does not, in every format that cudatogray takes.
// GStreamer's `deinterlace` takes no grey or deep frames, and its `compositor` retimes them.
#pragma once

#include <gst/gst.h>

namespace cudagray {

// From now on, frames that reach cudatogray's sink pad are deinterlaced and laid over white, if
// they need it.
void deinterlace_and_flatten_at(GstPad* pad);

}  // namespace cudagray
