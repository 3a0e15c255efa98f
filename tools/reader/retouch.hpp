// What a viewer does to a frame and cudatogray does not, in every format that cudatogray takes.
// GStreamer's `deinterlace` takes no grey or deep frames, and its `compositor` retimes them.
#pragma once

#include "reader/read_options.hpp"

namespace cudagray {

// From now on, frames that pass the pad are deinterlaced and laid over white, if they need it.
// `options` must outlive the stream.
void retouch_frames_at(GstPad* pad, const ReadOptions& options);

}  // namespace cudagray
