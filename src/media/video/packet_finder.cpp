#include "media/video/packet_finder.hpp"

#include "media/video/indexer.hpp"

namespace cudagray {

constexpr std::int64_t kBytesWorthASeek = 1 << 20;
// A parser needs a run-up, and a container's own index may be off.
constexpr std::size_t kStartsBack[] = {0, 1, 4};

PacketFinder::PacketFinder(const OpenDemuxer& open, const Index& index, bool may_seek)
    : index_(index), may_seek_(may_seek), demuxer_(open(diagnostics_, Demuxer::Packets::kParsed)) {}

void PacketFinder::go_to(std::size_t start) {
  const Index::Start& goal = index_.starts[start];
  const bool is_near = demuxer_->container().contents == Container::kPlaylist
                           ? start < 2 || index_.starts[start - 1].packet <= number_
                           : goal.position - position_ < kBytesWorthASeek;
  if (goal.packet < number_ || (may_seek_ && goal.anchor > number_ && !is_near)) {
    has_sought_ = true;
    const auto leads_there = [&](std::size_t back) {
      const Index::Start& from = index_.starts[start > back ? start - back : 1];
      return demuxer_->seek(from.position, from.time) && find(goal);
    };
    if (!may_seek_ || std::ranges::none_of(kStartsBack, leads_there)) {
      throw Lost();
    }
  }
  while (number_ < goal.packet) {
    next();
  }
}

// The positions in a playlist's parts begin anew at each seek.
bool PacketFinder::find(const Index::Start& start) {
  const bool has_positions =
      start.position >= 0 && demuxer_->container().contents != Container::kPlaylist;
  while ((found_ = demuxer_->next())) {
    const AVPacket& packet = *found_->data;
    const std::int64_t time = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
    if ((has_positions ? packet.pos == start.position : time == start.time) &&
        matches(packet, start.anchor)) {
      number_ = start.anchor;
      return true;
    }
    if (has_positions ? packet.pos > start.position : packet.dts > start.time) {
      break;
    }
  }
  return false;
}

const AVPacket& PacketFinder::peek() {
  if (found_) {
    return *found_->data;
  }
  found_ = demuxer_->next();
  if (!found_ || !matches(*found_->data, number_)) {
    demuxer_->check_input();
    if (has_sought_) {
      throw Lost();
    }
    throw Failure(kHasChanged);
  }
  return *found_->data;
}

Packet PacketFinder::next() {
  position_ = peek().pos >= 0 ? peek().pos : position_;
  ++number_;
  return std::exchange(found_, std::nullopt).value_or(Packet{});
}

bool PacketFinder::matches(const AVPacket& packet, std::int64_t number) const {
  return fingerprint_of(packet, index_.summary.basis) == index_.packets[number].fingerprint;
}

}  // namespace cudagray
