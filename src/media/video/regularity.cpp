#include "media/video/regularity.hpp"

#include <utility>

namespace cudagray {

using Group = PacketSyntax::Group;
using Field = PacketSyntax::Field;

bool Regularity::take(const AVPacket& packet, const PacketSyntax& syntax) {
  if (!had_keyframe) {
    hold_headers(syntax.headers);
    had_keyframe = (packet.flags & AV_PKT_FLAG_KEY) != 0;
  } else {
    check(packet, syntax);
  }
  return pair_field(had_keyframe ? syntax : PacketSyntax{});
}

void Regularity::hold_headers(const Index::Headers& given) {
  for (const auto header :
       {&Index::Headers::sequence, &Index::Headers::parameters, &Index::Headers::orientation}) {
    first.*header = given.*header != 0 ? given.*header : first.*header;
  }
}

// A decoder keeps some of an earlier sequence's state, and all of a palette or a turn.
void Regularity::check(const AVPacket& packet, const PacketSyntax& syntax) {
  has_unreadable |= syntax.is_unreadable;
  if (syntax.is_unreadable) {
    return;
  }
  is_regular &= !syntax.is_irregular && !differs(syntax.headers.sequence, first.sequence) &&
                !differs(syntax.headers.orientation, first.orientation) &&
                av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) == nullptr &&
                av_packet_get_side_data(&packet, AV_PKT_DATA_PALETTE, nullptr) == nullptr;
  parameters_vary |= differs(syntax.headers.parameters, first.parameters);
  drops_waiting |= syntax.drops_waiting;
}

bool Regularity::pair_field(const PacketSyntax& syntax) {
  if (syntax.pictures == 0) {
    return false;
  }
  const Field lone = std::exchange(lone_field_, Field::kNone);
  const bool is_second = lone != Field::kNone && syntax.field != Field::kNone &&
                         syntax.field != lone && syntax.group != Group::kClosed;
  is_regular &= is_second || lone == Field::kNone;
  lone_field_ = is_second ? Field::kNone : syntax.field;
  has_fields |= syntax.field != Field::kNone;
  return is_second;
}

}  // namespace cudagray
