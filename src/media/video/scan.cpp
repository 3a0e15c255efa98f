#include "media/video/scan.hpp"

namespace cudagray {

using Basis = Index::Basis;
using Group = PacketSyntax::Group;

constexpr std::int32_t kFarthestReordering = 64;

Scan::Scan(const AVStream& track, Basis basis) : reader_(*track.codecpar) {
  index.summary.basis = basis;
  regularity.is_regular = reader_.knows_codec();
}

void Scan::take(const AVPacket& packet, bool has_data) {
  const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
  const PacketSyntax syntax = has_data
                                  ? reader_.read(packet)
                                  : PacketSyntax{.group = is_key ? Group::kOpen : Group::kNone,
                                                 .is_irregular = reader_.may_be_empty(packet.size)};
  const bool is_second_field = regularity.take(packet, syntax);
  index.summary.headers = regularity.first;
  records.push_back(
      {packet.pts, packet.dts, packet.duration, packet.pos, syntax.order,
       fingerprint_of(packet, std::ssize(records), index.summary.basis), packet.flags,
       std::uint8_t(syntax.repeated_fields), is_second_field ? Group::kNone : syntax.group,
       syntax.is_b,
       regularity.had_keyframe && (syntax.pictures > 0 || syntax.is_unreadable) && !is_second_field,
       syntax.headers.parameters != 0, has_data && packet.data[packet.size - 1] == 0});
}

std::optional<Scan::Numbers> Scan::sorted_by(std::int64_t Record::*key, std::size_t count) const {
  Numbers stored;
  for (std::size_t number = 0; number < std::min(count, records.size()); ++number) {
    if (records[number].has_picture) {
      stored.push_back(std::int32_t(number));
    }
  }
  Numbers shown = stored;
  std::ranges::sort(shown, {}, [&](int number) { return records[number].*key; });
  for (std::size_t place = 0; place < shown.size(); ++place) {
    const std::int64_t own = records[shown[place]].*key;
    if (std::abs(shown[place] - stored[place]) > kFarthestReordering || own == AV_NOPTS_VALUE ||
        (place > 0 && own == records[shown[place - 1]].*key)) {
      return std::nullopt;
    }
  }
  return regularity.drops_waiting && shown != stored ? std::nullopt
                                                     : std::optional(std::move(shown));
}

void Scan::add_packets_and_starts(const Numbers& first_frames) {
  index.packets.reserve(records.size());
  index.starts.emplace_back();
  std::int32_t anchor = 0;
  for (std::int32_t number = 0; const Record& record : records) {
    index.packets.push_back(
        {record.fingerprint, record.is_hidden() ? Index::kHidden : Index::kNoFrame});
    anchor = record.position >= 0 ? number : anchor;
    if (record.group != Group::kNone && first_frames[number] >= index.starts.back().frame &&
        (record.has_parameters || !regularity.parameters_vary)) {
      index.starts.push_back(
          {number, first_frames[number], anchor, records[anchor].position, records[anchor].time()});
    }
    ++number;
  }
  for (auto frame = std::int32_t(index.size()); frame-- > 0;) {
    index.packets[index.frames[frame].packet].frame = frame;
  }
  index.frames.shrink_to_fit();
  index.starts.shrink_to_fit();
}

std::uint32_t fingerprint_of(const AVPacket& packet, std::int64_t number, Index::Basis basis) {
  if (basis == Basis::kTable && number > 0) {
    return checksum_of_numbers(packet.pos, packet.size);
  }
  // A parser leaves the zero before a start code with the packet before, if there is one.
  const std::string_view data(reinterpret_cast<const char*>(packet.data), packet.size);
  return checksum_of(data.substr(data.starts_with(std::string_view("\0\0\0", 3)) ? 1 : 0));
}

std::uint32_t checksum_of(const DecodedFrame& frame) {
  std::uint32_t checksum =
      checksum_of_numbers(frame.spec.range, frame.spec.width, frame.is_interlaced,
                          frame.turn.quarters, frame.turn.mirrors);
  const auto add = [&](const InputPlane& plane, std::size_t row_bytes) {
    for (int row = 0; row < plane.shape.height; ++row) {
      checksum = checksum_of({reinterpret_cast<const char*>(plane.row(row)), row_bytes}, checksum);
    }
  };
  for (const InputPlane& plane : std::span(frame.image.planes).first(frame.image.count)) {
    add(plane, plane.shape.row_bytes());
  }
  if (frame.alpha) {  // Its last sample may end its row.
    add(*frame.alpha, frame.alpha->shape.row_bytes() - frame.alpha->shape.pixel_size + 1);
  }
  return checksum & INT32_MAX;
}

}  // namespace cudagray
