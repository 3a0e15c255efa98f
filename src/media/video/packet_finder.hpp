#pragma once

#include "media/index.hpp"
#include "media/video/demuxer.hpp"

namespace cudagray {

// Gives a video's packets by their numbers. A demuxer's seek only comes near, so each packet is
// known by its fingerprint.
class PacketFinder {
 public:
  // A seek has led elsewhere. A finder that may not seek gets there.
  struct Lost {};

  // `index` must outlive this.
  PacketFinder(const OpenDemuxer& open, const Index& index, bool may_seek);

  // To one of the index's starts.
  void go_to(std::size_t start);
  // The packet of `number()`, which must be one of the index's. Valid until the next call.
  Packet next();
  // The same, which is then still the next.
  const AVPacket& peek();

  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const Demuxer& demuxer() const { return *demuxer_; }

 private:
  bool find(const Index::Start& start);
  [[nodiscard]] bool matches(const AVPacket& packet, std::int64_t number) const;

  const Index& index_;
  bool may_seek_;
  bool has_sought_ = false;
  Diagnostics diagnostics_;  // The index has found the damage, and in its right place.
  std::unique_ptr<Demuxer> demuxer_;
  std::optional<Packet> found_;
  std::int64_t number_ = 0;
  std::int64_t position_ = 0;
};

}  // namespace cudagray
