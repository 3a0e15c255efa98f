#pragma once

#include "media/video/regularity.hpp"
#include "media/video/segment.hpp"

namespace cudagray {

// Sorts a track's packets into segments. The frames that lead an open group need the group before,
// so there two segments overlap, and each hides the other's frames.
class Splitter {
 public:
  // No segment is cut behind a longer group, as that must be kept.
  static constexpr std::size_t kMostBytesInAGroup = 64 << 20;

  // Without `reads_headers`, it makes one segment of all that is not jumped to.
  Splitter(const AVCodecParameters& track, bool reads_headers);

  // Returns the segment that it begins, if any. It does so behind a jump to an open group, and with
  // `cuts` wherever it can.
  std::shared_ptr<Segment> take(const Packet& packet, bool cuts);
  // The next packet is a keyframe that does not follow the last.
  void jump() { has_jumped_ = true; }
  // The last segment is whole.
  void end();

  // The first keyframe, with which come headers that may not come again.
  [[nodiscard]] const std::vector<Segment::Item>& primer() const { return primer_; }
  [[nodiscard]] const Regularity& regularity() const { return regularity_; }
  [[nodiscard]] bool began_closed() const { return began_closed_; }
  // A frame counts as earlier than an open keyframe where it has cut. What a decoder makes of that
  // depends on where it began.
  [[nodiscard]] bool has_gone_back() const { return has_gone_back_; }
  // The one so far.
  [[nodiscard]] const Segment& group() const { return group_; }
  // Packets in the last segment so far.
  [[nodiscard]] std::int64_t length() const { return length_; }

 private:
  // An open keyframe and the next packets, which wait until it is known whether to cut there.
  struct Opening {
    Segment packets;
    Segment group_before;
    std::int64_t highest_before;
  };

  void note_beginning(const Segment::Item& item, bool is_second_field, bool is_sound_and_closed);
  [[nodiscard]] bool can_cut(const PacketSyntax& syntax) const;
  void begin(bool is_open, const Segment& group_before);
  void end_opening(bool may_cut);
  void keep(const Segment::Item& item);

  std::optional<SyntaxReader> reader_;
  Regularity regularity_;
  std::vector<Segment::Item> primer_;
  std::int64_t packets_ = 0;
  std::optional<std::int64_t> first_keyframe_;
  bool began_closed_ = false;
  bool has_jumped_ = false;

  std::shared_ptr<Segment> last_;
  std::int64_t length_ = 0;
  std::int64_t highest_ = INT64_MIN;      // Of the orders since the last jump.
  std::int64_t first_shown_ = INT64_MIN;  // That of an open keyframe that was jumped to.
  std::int64_t last_cut_ = INT64_MIN;     // That of an open keyframe that began a segment.
  bool has_gone_back_ = false;
  std::optional<Opening> opening_;
  Segment group_;
  bool keeps_group_ = false;
};

}  // namespace cudagray
