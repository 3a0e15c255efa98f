#include "media/video/indexer.hpp"

#include <cmath>
#include <numeric>

#include "media/video/playback.hpp"
#include "media/video/syntax.hpp"

namespace cudagray {
namespace {

using Basis = Index::Basis;
using Group = PacketSyntax::Group;
using Field = PacketSyntax::Field;
using Numbers = std::vector<std::int32_t>;  // Of packets.

constexpr std::size_t kPacketsToJudgeATable = 16;
constexpr std::size_t kFramesOfAnUnclearStart = 32;  // Twice the most that an open group leads by.
constexpr std::size_t kFramesOfAClearStart = 2;
constexpr std::int32_t kFarthestReordering = 64;
constexpr double kSameTime = 1e-9;

// A video's packets, without their data.
class Scan {
 public:
  struct Record {
    std::int64_t pts, dts, duration, position, order;
    std::uint32_t fingerprint;
    int flags;
    std::uint8_t repeated_fields;
    Group group;
    bool is_b, has_picture, has_parameters;

    [[nodiscard]] std::int64_t time() const { return pts != AV_NOPTS_VALUE ? pts : dts; }
    [[nodiscard]] bool is_hidden() const { return (flags & AV_PKT_FLAG_DISCARD) != 0; }
  };

  Scan(const AVStream& track, Basis basis) : reader(*track.codecpar) {
    index.summary.basis = basis;
    is_regular = reader.knows_codec();
  }

  // Without `has_data`, the container's word is taken for what it holds.
  void take(const AVPacket& packet, bool has_data) {
    const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
    const PacketSyntax syntax =
        has_data ? reader.read(packet)
                 : PacketSyntax{.group = is_key ? Group::kOpen : Group::kNone,
                                .is_irregular = reader.may_be_empty(packet.size)};
    if (!had_keyframe_) {
      hold_headers(syntax.headers);
      had_keyframe_ = is_key;
    } else {
      check(packet, syntax);
    }
    const bool is_second_field = pair_field(had_keyframe_ ? syntax : PacketSyntax{});
    records.push_back(
        {packet.pts, packet.dts, packet.duration, packet.pos, syntax.order,
         fingerprint_of(packet, index.summary.basis), packet.flags,
         std::uint8_t(syntax.repeated_fields), is_second_field ? Group::kNone : syntax.group,
         syntax.is_b,
         had_keyframe_ && (syntax.pictures > 0 || syntax.is_unreadable) && !is_second_field,
         syntax.headers.parameters != 0});
  }

  // Those that have a picture, as they are shown. None if the order is no decoder's.
  [[nodiscard]] std::optional<Numbers> sorted_by(std::int64_t Record::*key,
                                                 std::size_t count = SIZE_MAX) const {
    Numbers stored;
    for (std::size_t number = 0; number < std::min(count, records.size()); ++number) {
      if (records[number].has_picture) {
        stored.push_back(std::int32_t(number));
      }
    }
    Numbers shown = stored;
    std::ranges::stable_sort(shown, {}, [&](int number) { return records[number].*key; });
    for (std::size_t place = 0; place < shown.size(); ++place) {
      const std::int64_t own = records[shown[place]].*key;
      if (std::abs(shown[place] - stored[place]) > kFarthestReordering || own == AV_NOPTS_VALUE ||
          (place > 0 && own == records[shown[place - 1]].*key)) {
        return std::nullopt;
      }
    }
    return drops_waiting_ && shown != stored ? std::nullopt : std::optional(std::move(shown));
  }

  // `first_frames` has, for each packet that may be one, the first frame of a start there.
  void add_packets_and_starts(const Numbers& first_frames) {
    index.packets.reserve(records.size());
    index.starts.emplace_back();
    std::int32_t anchor = 0;
    for (std::int32_t number = 0; const Record& record : records) {
      index.packets.push_back(
          {record.fingerprint, record.is_hidden() ? Index::kHidden : Index::kNoFrame});
      anchor = record.position >= 0 ? number : anchor;
      if (record.group != Group::kNone && first_frames[number] >= index.starts.back().frame &&
          (record.has_parameters || !parameters_vary_)) {
        index.starts.push_back({number, first_frames[number], anchor, records[anchor].position,
                                records[anchor].time()});
      }
      ++number;
    }
    for (auto frame = std::int32_t(index.size()); frame-- > 0;) {
      index.packets[index.frames[frame].packet].frame = frame;
    }
    index.frames.shrink_to_fit();
    index.starts.shrink_to_fit();
  }

  SyntaxReader reader;
  std::vector<Record> records;
  Index index;
  bool is_regular;
  bool has_fields = false;
  bool has_unreadable = false;

 private:
  void hold_headers(const Index::Headers& given) {
    for (const auto header :
         {&Index::Headers::sequence, &Index::Headers::parameters, &Index::Headers::orientation}) {
      index.summary.headers.*header =
          given.*header != 0 ? given.*header : index.summary.headers.*header;
    }
  }

  // A decoder keeps some of an earlier sequence's state, and all of a palette or a turn.
  void check(const AVPacket& packet, const PacketSyntax& syntax) {
    has_unreadable |= syntax.is_unreadable;
    if (syntax.is_unreadable) {
      return;
    }
    const Index::Headers& first = index.summary.headers;
    is_regular &= !syntax.is_irregular && !differs(syntax.headers.sequence, first.sequence) &&
                  !differs(syntax.headers.orientation, first.orientation) &&
                  av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) == nullptr &&
                  av_packet_get_side_data(&packet, AV_PKT_DATA_PALETTE, nullptr) == nullptr;
    parameters_vary_ |= differs(syntax.headers.parameters, first.parameters);
    drops_waiting_ |= syntax.drops_waiting;
  }

  // Returns whether it is the second of a pair.
  bool pair_field(const PacketSyntax& syntax) {
    if (syntax.pictures == 0) {
      return false;
    }
    const Field first = std::exchange(lone_field_, Field::kNone);
    const bool is_second = first != Field::kNone && syntax.field != Field::kNone &&
                           syntax.field != first && syntax.group != Group::kClosed;
    is_regular &= is_second || first == Field::kNone;
    lone_field_ = is_second ? Field::kNone : syntax.field;
    has_fields |= syntax.field != Field::kNone;
    return is_second;
  }

  bool had_keyframe_ = false;
  Field lone_field_ = Field::kNone;
  bool parameters_vary_ = false;
  bool drops_waiting_ = false;
};

// What the plain loop begins with.
struct Head {
  Numbers packets;
  std::vector<double> timestamps;
  double coded_rate = 0;
  bool is_all = false;
};

// When H.264 recovers without a keyframe depends on its threads, which are then those of the loop.
Head decode_head(const OpenDemuxer& open, Reading& reading, bool is_clear) {
  const std::size_t frames = is_clear ? kFramesOfAClearStart : kFramesOfAnUnclearStart;
  Diagnostics ignored;
  Playback loop(open(ignored, Demuxer::Packets::kParsed),
                {is_clear ? Decoder::Delay::kShort : Decoder::Delay::kAny, false}, reading,
                ignored);
  Head head;
  while (head.packets.size() < frames && !head.is_all) {
    const std::optional<DecodedFrame> frame = loop.next();
    head.is_all = !frame;
    if (frame) {
      head.packets.push_back(std::int32_t(loop.packet()));
      head.timestamps.push_back(frame->timing.timestamp.value_or(0));
      head.coded_rate = loop.coded_rate();
    }
  }
  return head;
}

// Decoders differ in how they treat a capture that begins late, so there ours has the last word.
std::optional<Numbers> joined(const Head& head, const Numbers& expected) {
  Numbers frames = head.packets;
  if (!head.is_all && !frames.empty()) {
    const auto joint = std::ranges::search(expected, std::span(frames).last(2));
    if (joint.empty()) {
      return std::nullopt;
    }
    frames.insert(frames.end(), joint.end(), expected.end());
  }
  return frames.empty() && !head.is_all ? expected : frames;
}

// As the plain loop gives them.
void add_frames(Scan& scan, const Numbers& frames, const AVStream& track, double coded_rate) {
  constexpr std::size_t kLookAhead = 2;
  Timeline timeline(track, false);
  const Av<AVPacket> packet = own(av_packet_alloc());
  const Av<AVFrame> frame = own(av_frame_alloc());
  std::size_t taken = 0;
  for (const std::size_t number : frames) {
    for (; taken < std::min(number + 1 + kLookAhead, scan.records.size()); ++taken) {
      const Scan::Record& record = scan.records[taken];
      packet->pts = record.pts;
      packet->dts = record.dts;
      packet->duration = record.duration;
      packet->flags = record.flags;
      timeline.take(*packet);
    }
    frame->pts = std::int64_t(number);
    frame->pict_type = scan.records[number].is_b ? AV_PICTURE_TYPE_B : AV_PICTURE_TYPE_P;
    frame->repeat_pict = scan.records[number].repeated_fields;
    scan.index.add_frame(timeline.timing_of(*frame, coded_rate), std::int64_t(number));
  }
}

// `pictures` are in the order in which they are shown, with the hidden ones.
std::optional<Index> predict(Scan& scan, const Numbers& pictures, const AVStream& track,
                             const OpenDemuxer& open, Reading& reading) {
  Numbers expected = pictures;
  std::erase_if(expected, [&](int number) { return scan.records[number].is_hidden(); });
  const bool is_clear = !pictures.empty() && pictures[0] == 0 &&
                        scan.records[0].group != Group::kNone &&
                        (scan.records[0].group == Group::kClosed || !scan.records[0].is_hidden());
  // Only a decoder knows the rate of a stream that has no times.
  const Head head = is_clear && scan.index.summary.basis == Basis::kTable
                        ? Head{}
                        : decode_head(open, reading, is_clear);
  const std::optional<Numbers> frames = joined(head, expected);
  if (!frames || std::ranges::any_of(
                     *frames, [&](std::size_t number) { return number >= scan.records.size(); })) {
    return std::nullopt;
  }
  add_frames(scan, *frames, track, head.coded_rate);
  for (std::size_t frame = 0; frame < head.timestamps.size(); ++frame) {
    if (std::abs(head.timestamps[frame] - scan.index.frames[frame].timestamp) > kSameTime) {
      return std::nullopt;
    }
  }
  Numbers first_frames(scan.records.size(), -1);
  for (std::int32_t frame = 0; const std::int32_t number : *frames) {
    first_frames[number] = frame++;
  }
  for (std::int32_t next = 0; const std::int32_t number : pictures) {
    next = std::max(next, first_frames[number] + 1);
    first_frames[number] = scan.records[number].is_hidden() ? next : first_frames[number];
  }
  scan.add_packets_and_starts(first_frames);
  return std::move(scan.index);
}

// Returns false at the end.
bool scan_packet(Scan& scan, Demuxer& demuxer, Diagnostics& diagnostics, bool has_data,
                 Watchdog& watchdog) {
  watchdog.reset();
  const std::optional<Packet> packet = demuxer.next();
  if (packet) {
    scan.take(*packet->data, has_data);
  } else {
    demuxer.check_input();
  }
  if (const std::optional<Diagnostics::Note> note = diagnostics.take_damage()) {
    scan.index.add_damage(note->frame, note->cause);
    // A stream that is split by a parser may end in a part of a packet. What is lost before a
    // keyframe does that no harm.
    const std::int64_t count = std::ssize(scan.records);
    const std::int64_t first = packet ? count - 1 - (packet->frame - note->frame)
                                      : count - (demuxer.container().is_transport_stream ? 1 : 0);
    const std::int64_t last = count - (packet && scan.records.back().group != Group::kNone ? 2 : 1);
    Numbers& damaged = scan.index.damaged_packets;
    for (auto number = std::max<std::int64_t>(first, damaged.empty() ? 0 : damaged.back() + 1);
         number <= last; ++number) {
      damaged.push_back(std::int32_t(number));
    }
  }
  return packet.has_value();
}

}  // namespace

std::optional<Index> index_table(const OpenDemuxer& open, Reading& reading) {
  Diagnostics diagnostics;
  const std::unique_ptr<Demuxer> demuxer = open(diagnostics, Demuxer::Packets::kAsStored);
  const AVCodecID codec = demuxer->track().codecpar->codec_id;
  Scan scan(demuxer->track(), Basis::kTable);
  const std::size_t judged = is_intra_only(codec) ? 1 : kPacketsToJudgeATable;
  while (scan.is_regular && !scan.has_fields &&
         scan_packet(scan, *demuxer, diagnostics, scan.records.size() < judged, reading.watchdog)) {
    if (scan.records.size() == judged) {
      demuxer->leave_data_unread();
    }
  }
  // In these, a sample need not be a frame, or a parser's packet.
  const bool is_doubtful = scan.has_fields || scan.has_unreadable || codec == AV_CODEC_ID_VP8 ||
                           codec == AV_CODEC_ID_MPEG1VIDEO || codec == AV_CODEC_ID_MPEG2VIDEO;
  const std::optional<Numbers> pictures = scan.sorted_by(&Scan::Record::pts);
  if (!scan.is_regular || is_doubtful || !pictures ||
      scan.sorted_by(&Scan::Record::pts, judged) != scan.sorted_by(&Scan::Record::order, judged)) {
    return std::nullopt;
  }
  return predict(scan, *pictures, demuxer->track(), open, reading);
}

std::optional<Index> index_packets(const OpenDemuxer& open, Reading& reading, std::int64_t enough) {
  Diagnostics diagnostics;
  const std::unique_ptr<Demuxer> demuxer = open(diagnostics, Demuxer::Packets::kParsed);
  if (demuxer->may_be_endless()) {
    return std::nullopt;
  }
  Scan scan(demuxer->track(), Basis::kPackets);
  while (scan.is_regular && scan_packet(scan, *demuxer, diagnostics, true, reading.watchdog)) {
    const Scan::Record& last = scan.records.back();
    if (std::ssize(scan.records) > enough && last.has_picture &&
        (last.flags & AV_PKT_FLAG_KEY) != 0) {
      scan.records.pop_back();
      scan.index.summary.is_whole = false;
      break;
    }
  }
  std::optional<Numbers> pictures = scan.sorted_by(&Scan::Record::order);
  // A damaged frame keeps its place, which its headers may no longer tell.
  if (scan.has_unreadable || (!pictures && !scan.index.damage.empty())) {
    pictures = scan.sorted_by(&Scan::Record::pts);
    if (pictures && std::ranges::is_sorted(*pictures) &&
        std::ranges::any_of(scan.records, &Scan::Record::is_b)) {
      pictures.reset();  // Those are no display times.
    }
  }
  return scan.is_regular && pictures ? predict(scan, *pictures, demuxer->track(), open, reading)
                                     : std::nullopt;
}

std::optional<Index> index_frames(const OpenDemuxer& open, Reading& reading) {
  Diagnostics diagnostics;
  std::unique_ptr<Demuxer> demuxer = open(diagnostics, Demuxer::Packets::kParsed);
  if (demuxer->may_be_endless()) {
    return std::nullopt;
  }
  Scan scan(demuxer->track(), Basis::kFrames);
  Playback loop(std::move(demuxer), {Decoder::Delay::kAny, false}, reading, diagnostics,
                [&](const AVPacket& packet) { scan.take(packet, true); });
  for (bool goes_on = true; goes_on; reading.watchdog.reset()) {
    const std::optional<DecodedFrame> frame = loop.next();
    goes_on = frame.has_value();
    if (frame) {
      scan.index.add_frame(frame->timing, loop.packet(), checksum_of(*frame));
    }
    if (const std::optional<Diagnostics::Note> note = diagnostics.take_damage()) {
      scan.index.add_damage(note->frame, note->cause);
    }
  }
  loop.demuxer().check_input();
  Numbers first_frames(scan.records.size(), -1);
  for (auto frame = std::int32_t(scan.index.size()); frame-- > 0;) {
    first_frames.at(scan.index.frames[frame].packet) = frame;
  }
  scan.add_packets_and_starts(first_frames);
  return std::move(scan.index);
}

std::uint32_t fingerprint_of(const AVPacket& packet, Index::Basis basis) {
  if (basis == Basis::kTable) {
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
