// Three ways to a video's index. Each gives none for a live stream, and the first two none for a
// video whose frames they cannot be sure of.
#pragma once

#include "media/index.hpp"
#include "media/video/demuxer.hpp"

namespace cudagray {

// From an MP4's own tables, and its first few packets.
std::optional<Index> index_table(const OpenDemuxer& open, Reading& reading);
// From the headers of every packet, or of those up to the first keyframe behind so many.
std::optional<Index> index_packets(const OpenDemuxer& open, Reading& reading, std::int64_t enough);
// From decoding it all.
std::optional<Index> index_frames(const OpenDemuxer& open, Reading& reading);

}  // namespace cudagray
