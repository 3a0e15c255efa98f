#include "media/video/splitter.hpp"

namespace cudagray {

using Group = PacketSyntax::Group;
using Role = Packet::Role;

// An open keyframe is judged with so many packets. Its leading frames must end so many before that,
// so that no frame of the group before is still waiting to be shown.
constexpr std::size_t kPacketsToJudge = 24;
constexpr std::ptrdiff_t kFramesToShowTheOlder = 8;

Splitter::Splitter(const AVCodecParameters& track, bool reads_headers)
    : reader_(reads_headers ? std::make_optional<SyntaxReader>(track) : std::nullopt) {
  regularity_.is_regular = reader_ && reader_->knows_codec();
}

std::shared_ptr<Segment> Splitter::take(const Packet& packet, bool cuts) {
  const PacketSyntax syntax = reader_ ? reader_->read(*packet.data) : PacketSyntax{};
  const bool is_second_field = regularity_.take(*packet.data, syntax);
  const bool is_key = syntax.group != Group::kNone && !is_second_field;
  const bool is_closed = syntax.group == Group::kClosed && !syntax.drops_waiting;
  const bool is_sound = regularity_.is_regular && !syntax.is_unreadable && !packet.has_hole;
  const bool is_picture = regularity_.had_keyframe && syntax.pictures > 0 && !is_second_field;
  const Segment::Item item{own(av_packet_clone(packet.data)), packet.frame, packet.role,
                           syntax.order,
                           is_picture && (packet.data->flags & AV_PKT_FLAG_DISCARD) == 0};
  const bool follows_keyframe = first_keyframe_.has_value();
  note_beginning(item, is_second_field, is_sound && is_closed);

  const std::shared_ptr<Segment> before = last_;
  if (opening_ && (has_jumped_ || is_closed || opening_->packets.items.size() >= kPacketsToJudge)) {
    end_opening(!has_jumped_ && !is_closed);
  }
  const bool cuts_here =
      cuts && follows_keyframe && is_key && last_ == before && !opening_ && can_cut(syntax);
  if (!last_ || (has_jumped_ && !is_closed) || (cuts_here && is_closed)) {
    begin(!is_closed, has_jumped_ ? Segment{} : group_);
  } else if (cuts_here) {
    opening_ = {{}, group_, highest_};
  }
  if (is_key || has_jumped_) {
    group_ = {};
    group_.is_open = !is_closed;
    keeps_group_ = true;
    first_shown_ = has_jumped_ && is_key && !is_closed ? item.order : INT64_MIN;
  }
  keep(item);
  last_cut_ = has_jumped_ || is_closed ? INT64_MIN : last_cut_;
  has_gone_back_ |= is_picture && is_sound && item.order < last_cut_;
  highest_ = has_jumped_ ? item.order : is_picture ? std::max(highest_, item.order) : highest_;

  Segment& place = opening_ ? opening_->packets : *last_;
  place.is_sound &= is_sound;
  place.push(syntax.pictures > 0 && item.order < first_shown_ ? item.as(Role::kContext) : item);
  first_shown_ = is_picture && item.order > first_shown_ ? INT64_MIN : first_shown_;
  ++length_;
  last_->end = ++packets_;
  has_jumped_ = false;
  return last_ != before ? last_ : nullptr;
}

void Splitter::note_beginning(const Segment::Item& item, bool is_second_field,
                              bool is_sound_and_closed) {
  if (!regularity_.had_keyframe) {
    return;
  }
  first_keyframe_ = first_keyframe_.value_or(packets_);
  if (regularity_.is_regular && first_keyframe_ == packets_ - (is_second_field ? 1 : 0)) {
    primer_.push_back(item.as(Role::kContext));
  }
  began_closed_ |= packets_ == 0 && is_sound_and_closed;
}

bool Splitter::can_cut(const PacketSyntax& syntax) const {
  return regularity_.is_regular && !syntax.drops_waiting &&
         (syntax.headers.parameters != 0 || !regularity_.parameters_vary) &&
         (has_jumped_ || keeps_group_);
}

void Splitter::begin(bool is_open, const Segment& group_before) {
  if (last_) {
    last_->is_whole = true;
  }
  last_ = std::make_shared<Segment>();
  last_->is_open = is_open;
  std::ranges::transform(group_before.items, std::back_inserter(last_->context),
                         [](const Segment::Item& item) { return item.as(Role::kContext); });
  length_ = 0;
}

// Where clips are joined at an open group, frames may count as earlier than those before them. One
// decoder then mixes the two, or drops some, so it must have both.
void Splitter::end_opening(bool may_cut) {
  const std::optional<Opening> opening = std::exchange(opening_, std::nullopt);
  if (!opening) {
    return;
  }
  const std::deque<Segment::Item>& items = opening->packets.items;
  const auto leads = [&](const Segment::Item& item) { return item.order < items.front().order; };
  const auto overlap_end = std::find_if(items.rbegin(), items.rend(), leads).base();
  const bool cuts =
      may_cut && opening->packets.is_sound && items.end() - overlap_end >= kFramesToShowTheOlder &&
      std::ranges::min(items, {}, &Segment::Item::order).order > opening->highest_before;
  last_->is_sound &= opening->packets.is_sound;
  for (const Segment::Item& item :
       std::ranges::subrange(items.begin(), cuts ? overlap_end : items.end())) {
    last_->push(cuts && !leads(item) ? item.as(Role::kHidden) : item);
  }
  if (cuts) {
    begin(true, opening->group_before);
    for (const Segment::Item& item : items) {
      last_->push(leads(item) ? item.as(Role::kContext) : item);
    }
    length_ = std::ssize(items);
    last_cut_ = items.front().order;
  }
}

void Splitter::keep(const Segment::Item& item) {
  keeps_group_ &= regularity_.is_regular && group_.packet_bytes < kMostBytesInAGroup;
  if (keeps_group_) {
    group_.push(item);
  } else if (!group_.items.empty()) {
    group_ = {};
  }
}

void Splitter::end() {
  end_opening(false);
  if (last_) {
    std::exchange(last_, nullptr)->is_whole = true;
  }
  has_jumped_ = true;
}

}  // namespace cudagray
