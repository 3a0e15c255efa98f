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
  // The one so far.
  [[nodiscard]] const Segment& group() const { return group_; }
  // Packets in the last segment so far.
  [[nodiscard]] std::int64_t length() const { return length_; }

 private:
  [[nodiscard]] bool can_cut(const PacketSyntax& syntax) const;
  void begin(const PacketSyntax& syntax, bool is_closed);
  void end_overlap();
  void place(Segment::Item item, const PacketSyntax& syntax, bool is_of_keyframe);

  std::optional<SyntaxReader> reader_;
  Regularity regularity_;
  std::vector<Segment::Item> primer_;
  std::int64_t packets_ = 0;
  std::int64_t first_keyframe_ = 0;
  bool began_closed_ = false;
  bool has_jumped_ = false;

  std::shared_ptr<Segment> last_;
  std::int64_t length_ = 0;
  std::optional<std::int64_t> open_order_;  // Of its open keyframe, while frames may lead that.
  std::shared_ptr<Segment> overlapped_;     // It gives those frames.
  Segment group_;
  bool keeps_group_ = false;
};

}  // namespace cudagray
