// Which packets a request for frames needs. These are pure functions.
#pragma once

#include <span>

#include "media/index.hpp"

namespace cudagray {

// Packets that go through a decoder in their order.
struct Run {
  bool operator==(const Run&) const = default;

  std::size_t start;  // Its place among the index's.
  std::int64_t last_packet;
};

// The latest from which the frame comes out right. One that is shown before its group's keyframe
// needs the group before.
std::size_t start_of(const Index& index, std::int64_t frame);

// The frame's own, or that of its second field.
std::int64_t last_packet_of(const Index& index, std::int64_t frame);

// For rising frames. The runs rise too, and share no packet.
std::vector<Run> plan(const Index& index, std::span<const std::int64_t> frames);

// Whether the times about this frame are so uneven that frames may be missing.
bool is_near_gap(const Index& index, std::int64_t frame);

// Whether a caller that has had one frame, and now wants another, is best served as a loop is.
bool goes_on(const Index& index, std::int64_t had, std::int64_t wanted);

}  // namespace cudagray
