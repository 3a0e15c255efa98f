#pragma once

#include <deque>

#include "media/video/demuxer.hpp"

namespace cudagray {

// The packets that a new decoder needs to take another's place: the latest, and for VP9, which may
// change its format between keyframes, all since the last of those. Only the latest is shown.
class Replay {
 public:
  // False if it now holds so much that the new decoder should take over.
  bool keep(const Packet& packet, AVCodecID codec) {
    if (codec != AV_CODEC_ID_VP9 || (packet.data->flags & AV_PKT_FLAG_KEY) != 0) {
      kept_.clear();
      bytes_ = 0;
    }
    if (!kept_.empty()) {
      kept_.back().data->flags |= AV_PKT_FLAG_DISCARD;
    }
    kept_.push_back({own(av_packet_clone(packet.data)), packet.frame, packet.role});
    bytes_ += packet.data->size + kBytesBesideAPacket;
    return bytes_ < kMostBytes;
  }

  [[nodiscard]] bool shows(std::int64_t pts) const {
    return !kept_.empty() && kept_.back().data->pts == pts;
  }

  // Valid until the next call. None after the last.
  std::optional<Packet> next() {
    if (kept_.empty()) {
      return std::nullopt;
    }
    given_ = std::move(kept_.front());
    kept_.pop_front();
    return Packet{given_.data.get(), given_.frame, false, given_.role};
  }

 private:
  static constexpr std::int64_t kMostBytes = 128 << 20;
  static constexpr std::int64_t kBytesBesideAPacket = 512;

  struct Kept {
    Av<AVPacket> data;
    std::int64_t frame = 0;
    Packet::Role role{};
  };

  std::deque<Kept> kept_;
  Kept given_;
  std::int64_t bytes_ = 0;
};

}  // namespace cudagray
