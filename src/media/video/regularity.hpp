#pragma once

#include "media/video/syntax.hpp"

namespace cudagray {

// Follows a track's headers, to tell whether a keyframe gives a new decoder all that it needs.
class Regularity {
 public:
  // For each packet in turn. Returns whether it is the second of a pair of fields.
  bool take(const AVPacket& packet, const PacketSyntax& syntax);

  bool is_regular = true;  // The headers tell which frames come out.
  bool had_keyframe = false;
  Index::Headers first{};
  bool parameters_vary = false;  // Then only a keyframe that has its own will do.
  bool drops_waiting = false;
  bool has_fields = false;
  bool has_unreadable = false;

 private:
  void hold_headers(const Index::Headers& given);
  void check(const AVPacket& packet, const PacketSyntax& syntax);
  bool pair_field(const PacketSyntax& syntax);

  PacketSyntax::Field lone_field_ = PacketSyntax::Field::kNone;
};

}  // namespace cudagray
