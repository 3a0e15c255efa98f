#pragma once

#include "media/source.hpp"
#include "media/video/regularity.hpp"

namespace cudagray {

// A video's packets without their data, for an index that is being made.
class Scan {
 public:
  using Numbers = std::vector<std::int32_t>;  // Of packets.

  struct Record {
    std::int64_t pts, dts, duration, position, order;
    std::uint32_t fingerprint;
    int flags;
    std::uint8_t repeated_fields;
    PacketSyntax::Group group;
    bool is_b, has_picture, has_parameters, ends_in_zero;

    [[nodiscard]] std::int64_t time() const { return stated_time(pts, dts); }
    [[nodiscard]] bool is_hidden() const { return (flags & AV_PKT_FLAG_DISCARD) != 0; }
  };

  Scan(const AVStream& track, Index::Basis basis);

  // Without `has_data`, the container's word is taken for what it holds.
  void take(const AVPacket& packet, bool has_data);
  // Of the first so many, those that have a picture. None if the order is no decoder's.
  [[nodiscard]] std::optional<Numbers> sorted_by(std::int64_t Record::*key,
                                                 std::size_t count = SIZE_MAX) const;
  // Once the index has its frames. `first_frames` has the first that each packet gives as a start,
  // or -1.
  void add_packets_and_starts(const Numbers& first_frames);

  std::vector<Record> records;
  Index index;
  Regularity regularity;

 private:
  SyntaxReader reader_;
};

// What an index knows them by.
std::uint32_t fingerprint_of(const AVPacket& packet, std::int64_t number, Index::Basis basis);
std::uint32_t checksum_of(const DecodedFrame& frame);

}  // namespace cudagray
