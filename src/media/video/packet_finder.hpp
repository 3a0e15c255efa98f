#pragma once

#include "media/index.hpp"
#include "media/video/demuxer.hpp"
#include "media/video/syntax.hpp"

namespace cudagray {

// Gives a video's packets by their numbers. A demuxer's seek only comes near, so each packet is
// known by its fingerprint. One whose headers belie a container's table is a WrongIndex.
class PacketFinder {
 public:
  // A seek has led elsewhere. A finder that may not seek gets there.
  struct Lost {};

  struct Found {
    Packet packet;  // Valid until the next call.
    bool is_damaged;
    bool is_disposable;
    bool is_second_field;
  };

  // `index` and `watchdog` must outlive this.
  PacketFinder(const OpenDemuxer& open, const Index& index, bool may_seek, Watchdog& watchdog);

  // To one of the index's starts, of which only a new finder can go to the first. Returns whether a
  // closed group begins there, which a decoder takes in its stride.
  bool go_to(std::size_t start);
  // The packet of `number()`, which must be one of the index's.
  Found next();
  // It may read on, but not to that packet. Returns the last frame that it has passed so, or -1.
  std::int64_t end_run(std::int64_t next_start);

  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const Demuxer& demuxer() const { return *demuxer_; }

 private:
  void seek(std::size_t start);
  bool find(const Index::Start& start);
  const AVPacket& peek();
  Packet take();
  bool ends_in_hole(Packet& packet);
  void check_against_table(const PacketSyntax& syntax, std::int64_t frame);
  [[nodiscard]] bool matches(const AVPacket& packet, std::int64_t number) const;

  const Index& index_;
  bool may_seek_;
  Watchdog& watchdog_;
  bool has_sought_ = false;
  Diagnostics diagnostics_;  // The index has found the damage, and in its right place.
  std::unique_ptr<Demuxer> demuxer_;
  SyntaxReader reader_;
  std::optional<Packet> peeked_;
  Av<AVPacket> held_;  // The last that was taken, if the demuxer has gone on.
  std::int64_t number_ = 0;
  std::int64_t position_ = 0;
  bool is_at_start_ = false;
  std::optional<std::pair<std::int64_t, std::int64_t>> previous_;  // A packet's order and frame.
};

}  // namespace cudagray
