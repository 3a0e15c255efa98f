#pragma once

#include "media/medium.hpp"
#include "media/video/demuxer.hpp"

namespace cudagray {

// Decodes the runs of a plan, and checks each packet and each frame against the index.
std::unique_ptr<Seeker> seek_video(OpenDemuxer open, const Index& index, Reading& reading);

}  // namespace cudagray
