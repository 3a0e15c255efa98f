#include "media/video/packet_finder.hpp"

#include "media/video/scan.hpp"

namespace cudagray {

constexpr int kPacketsToCheckAnOrder = 2;
constexpr std::int64_t kBytesWorthASeek = 1 << 20;
// A parser needs a run-up, and a container's own index may be off.
constexpr std::size_t kStartsBack[] = {0, 1, 4};

PacketFinder::PacketFinder(const OpenDemuxer& open, const Index& index, bool may_seek,
                           Watchdog& watchdog)
    : index_(index),
      may_seek_(may_seek),
      watchdog_(watchdog),
      demuxer_(open(diagnostics_, Demuxer::Packets::kParsed)),
      reader_(*demuxer_->track().codecpar) {}

bool PacketFinder::go_to(std::size_t start) {
  if (start > 0) {
    seek(start);
  }
  previous_.reset();
  is_at_start_ = start > 0;
  const PacketSyntax syntax = reader_.read(peek());
  return syntax.group == PacketSyntax::Group::kClosed && !syntax.drops_waiting;
}

void PacketFinder::seek(std::size_t start) {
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
    take();
  }
}

// The positions in a playlist's parts begin anew at each seek.
bool PacketFinder::find(const Index::Start& start) {
  const bool has_positions =
      start.position >= 0 && demuxer_->container().contents != Container::kPlaylist;
  for (; (peeked_ = demuxer_->next()); watchdog_.reset()) {
    const AVPacket& packet = *peeked_->data;
    const std::int64_t time = stated_time(packet.pts, packet.dts);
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
  if (peeked_) {
    return *peeked_->data;
  }
  watchdog_.reset();
  peeked_ = demuxer_->next();
  if (!peeked_ || !matches(*peeked_->data, number_)) {
    demuxer_->check_input();
    if (has_sought_) {
      throw Lost();
    }
    throw Failure(kHasChanged);
  }
  return *peeked_->data;
}

Packet PacketFinder::take() {
  position_ = peek().pos >= 0 ? peek().pos : position_;
  ++number_;
  return std::exchange(peeked_, std::nullopt).value_or(Packet{});
}

PacketFinder::Found PacketFinder::next() {
  const std::int64_t frame = index_.packets[number_].frame;
  const bool was_damaged = std::ranges::binary_search(index_.damaged_packets, number_);
  Packet packet = take();
  const bool is_damaged = was_damaged || packet.has_hole || ends_in_hole(packet);
  if (index_.summary.basis == Index::Basis::kFrames) {
    return {packet, is_damaged, false, false};
  }
  const PacketSyntax syntax = reader_.read(*packet.data);
  if (index_.summary.basis == Index::Basis::kTable && !syntax.is_unreadable && !is_damaged &&
      frame != Index::kNoFrame) {
    check_against_table(syntax, frame);
  } else {
    previous_.reset();
  }
  is_at_start_ = false;
  return {packet, is_damaged, syntax.is_disposable && !is_damaged,
          frame == Index::kNoFrame && syntax.field != PacketSyntax::Field::kNone};
}

// Zeros at a sample's end may be padding, and most decoders take them. Only the next one tells.
bool PacketFinder::ends_in_hole(Packet& packet) {
  if (demuxer_->container().length != Container::kIndex || number_ == std::ssize(index_.packets) ||
      packet.data->data[packet.data->size - 1] != 0) {
    return false;
  }
  held_ = own(av_packet_clone(packet.data));
  packet.data = held_.get();
  return begins_in_hole(peek(), demuxer_->track().codecpar->codec_id);
}

void PacketFinder::check_against_table(const PacketSyntax& syntax, std::int64_t frame) {
  const Index::Headers& own = syntax.headers;
  const Index::Headers& first = index_.summary.headers;
  const bool can_begin = syntax.group != PacketSyntax::Group::kNone &&
                         (own.parameters != 0) == (first.parameters != 0);
  const bool is_in_order =
      !previous_ || frame < 0 || (syntax.order > previous_->first) == (frame > previous_->second);
  const bool is_one_frame =
      !syntax.is_irregular && syntax.pictures == 1 && syntax.field == PacketSyntax::Field::kNone;
  const bool has_new_headers = differs(own.sequence, first.sequence) ||
                               differs(own.orientation, first.orientation) ||
                               (first.parameters == 0 && differs(own.parameters, 0));
  if ((is_at_start_ && !can_begin) || !is_in_order || !is_one_frame || has_new_headers) {
    throw WrongIndex();
  }
  previous_ = frame >= 0 ? std::optional(std::pair(syntax.order, frame)) : std::nullopt;
}

// A table without display times would not show that the next packets are shown sooner.
std::int64_t PacketFinder::end_run(std::int64_t next_start) {
  const bool may_reorder = index_.summary.basis == Index::Basis::kTable &&
                           !is_intra_only(demuxer_->track().codecpar->codec_id);
  std::int64_t last = -1;
  for (const std::int64_t end = std::min(number_ + kPacketsToCheckAnOrder, next_start);
       may_reorder && number_ < end; next()) {
    last = std::max<std::int64_t>(last, index_.packets[number_].frame);
  }
  return last;
}

bool PacketFinder::matches(const AVPacket& packet, std::int64_t number) const {
  return fingerprint_of(packet, number, index_.summary.basis) == index_.packets[number].fingerprint;
}

}  // namespace cudagray
