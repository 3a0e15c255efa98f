#include "media/plan.hpp"

#include <cmath>

namespace cudagray {

constexpr std::int64_t kFramesWorthAJump = 8;
constexpr std::int64_t kFramesNearAGap = 16;

std::size_t start_of(const Index& index, std::int64_t frame) {
  const auto& starts = index.starts;
  return std::ranges::upper_bound(starts, frame, {}, &Index::Start::frame) - starts.begin() - 1;
}

std::int64_t last_packet_of(const Index& index, std::int64_t frame) {
  const std::int64_t own = index.frames[frame].packet;
  const bool has_second =
      own + 1 < std::ssize(index.packets) && index.packets[own + 1].frame == Index::kNoFrame;
  return own + (has_second ? 1 : 0);
}

std::vector<Run> plan(const Index& index, std::span<const std::int64_t> frames) {
  std::vector<Run> runs;
  for (const std::int64_t frame : frames) {
    const Run run{start_of(index, frame), last_packet_of(index, frame)};
    if (runs.empty() || index.starts[run.start].packet > runs.back().last_packet + 1) {
      runs.push_back(run);
    }
    runs.back().last_packet = std::max(runs.back().last_packet, run.last_packet);
  }
  return runs;
}

bool is_near_gap(const Index& index, std::int64_t frame) {
  double shortest = INFINITY;
  double longest = 0;
  for (std::int64_t other = std::max<std::int64_t>(frame - kFramesNearAGap, 1);
       frame >= 0 && other < std::min(frame + kFramesNearAGap, index.size()); ++other) {
    const double step = index.frames[other].timestamp - index.frames[other - 1].timestamp;
    shortest = std::min(shortest, step);
    longest = std::max(longest, step);
  }
  return longest > 1.6 * shortest;
}

bool goes_on(const Index& index, std::int64_t had, std::int64_t wanted) {
  return wanted > had && index.starts[start_of(index, wanted)].frame - had <= kFramesWorthAJump;
}

}  // namespace cudagray
