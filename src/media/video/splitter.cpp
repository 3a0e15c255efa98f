#include "media/video/splitter.hpp"

namespace cudagray {

using Group = PacketSyntax::Group;
using Role = Packet::Role;

Splitter::Splitter(const AVCodecParameters& track, bool reads_headers)
    : reader_(reads_headers ? std::make_optional<SyntaxReader>(track) : std::nullopt) {
  regularity_.is_regular = reader_ && reader_->knows_codec();
}

std::shared_ptr<Segment> Splitter::take(const Packet& packet, bool cuts) {
  const PacketSyntax syntax = reader_ ? reader_->read(*packet.data) : PacketSyntax{};
  const bool had_keyframe = regularity_.had_keyframe;
  const bool is_second_field = regularity_.take(*packet.data, syntax);
  const bool is_key = syntax.group != Group::kNone && !is_second_field;
  const bool is_closed = syntax.group == Group::kClosed && !syntax.drops_waiting;
  const bool gives_frame = regularity_.had_keyframe && syntax.pictures > 0 && !is_second_field &&
                           (packet.data->flags & AV_PKT_FLAG_DISCARD) == 0;
  const Segment::Item item{own(av_packet_clone(packet.data)), packet.frame, packet.role,
                           gives_frame ? std::optional(syntax.order) : std::nullopt};
  first_keyframe_ = had_keyframe ? first_keyframe_ : packets_;
  if (regularity_.is_regular && regularity_.had_keyframe &&
      packets_ == first_keyframe_ + (is_second_field ? 1 : 0)) {
    primer_.push_back(item.as(Role::kContext));
  }
  began_closed_ |= packets_ == 0 && is_closed && regularity_.had_keyframe && !packet.has_hole;

  if (has_jumped_) {
    end_overlap();
  }
  const bool begins =
      !last_ || (has_jumped_ && !is_closed) || (cuts && had_keyframe && is_key && can_cut(syntax));
  if (begins) {
    begin(syntax, is_closed);
  }
  if (is_key || has_jumped_) {
    group_ = {};
    group_.is_open = !is_closed;
    keeps_group_ = true;
  }
  keeps_group_ &= regularity_.is_regular && group_.packet_bytes < kMostBytesInAGroup;
  if (keeps_group_) {
    group_.push(item);
  } else if (!group_.items.empty()) {
    group_ = {};
  }
  last_->is_sound &= regularity_.is_regular && !syntax.is_unreadable && !packet.has_hole;
  place(item, syntax, begins || is_second_field);
  has_jumped_ = false;
  last_->end = ++packets_;
  return begins ? last_ : nullptr;
}

bool Splitter::can_cut(const PacketSyntax& syntax) const {
  return regularity_.is_regular && !syntax.drops_waiting && !open_order_ &&
         (syntax.headers.parameters != 0 || !regularity_.parameters_vary) &&
         (has_jumped_ || keeps_group_);
}

void Splitter::begin(const PacketSyntax& syntax, bool is_closed) {
  const std::shared_ptr<Segment> before = std::exchange(last_, std::make_shared<Segment>());
  length_ = 0;
  last_->is_open = !is_closed;
  if (!is_closed && packets_ > 0 && syntax.group != Group::kNone) {
    open_order_ = syntax.order;
  }
  if (!before) {
    return;
  }
  if (!has_jumped_) {
    std::ranges::transform(group_.items, std::back_inserter(last_->context),
                           [](const Segment::Item& item) { return item.as(Role::kContext); });
  }
  overlapped_ = before;
  if (has_jumped_ || is_closed) {
    before->is_whole = true;
    overlapped_.reset();
  }
}

// `is_of_keyframe` holds for its second field too, and may for any other.
void Splitter::place(Segment::Item item, const PacketSyntax& syntax, bool is_of_keyframe) {
  ++length_;
  const bool leads = open_order_ && syntax.order < open_order_.value_or(0) && syntax.pictures > 0;
  if (open_order_ && !leads && !is_of_keyframe) {
    end_overlap();
  }
  if (overlapped_) {
    overlapped_->is_sound &= last_->is_sound;
    overlapped_->push(leads ? item : item.as(Role::kHidden));
  }
  last_->push(leads ? item.as(Role::kContext) : std::move(item));
}

void Splitter::end_overlap() {
  open_order_.reset();
  if (overlapped_) {
    std::exchange(overlapped_, nullptr)->is_whole = true;
  }
}

void Splitter::end() {
  end_overlap();
  if (last_) {
    std::exchange(last_, nullptr)->is_whole = true;
  }
  has_jumped_ = true;
}

}  // namespace cudagray
