#include "media/video/indexer.hpp"

#include <bit>
#include <cmath>
#include <set>

#include "media/video/playback.hpp"
#include "media/video/scan.hpp"

namespace cudagray {
namespace {

using Basis = Index::Basis;
using Group = PacketSyntax::Group;
using Numbers = Scan::Numbers;

constexpr std::size_t kPacketsToJudgeATable = 16;
constexpr std::size_t kFramesOfAnUnclearStart = 32;  // Twice the most that an open group leads by.
constexpr std::size_t kFramesOfAClearStart = 2;
constexpr double kSameTime = 1e-9;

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
                {is_clear ? Decoder::Delay::kShort : Decoder::Delay::kAny, true}, reading, ignored);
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
  Timeline timeline(track, false);
  const Av<AVPacket> packet = own(av_packet_alloc());
  std::size_t taken = 0;
  for (const std::size_t number : frames) {
    for (; taken < std::min(number + 1 + Timeline::kLookAhead, scan.records.size()); ++taken) {
      const Scan::Record& record = scan.records[taken];
      packet->pts = record.pts;
      packet->dts = record.dts;
      packet->duration = record.duration;
      packet->flags = record.flags;
      timeline.take(*packet);
    }
    const Scan::Record& own = scan.records[number];
    const Picture picture{std::int64_t(number), own.is_b, own.repeated_fields};
    scan.index.add_frame(timeline.timing_of(picture, coded_rate), picture.pts);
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
    std::int64_t first = packet ? count - 1 - (packet->frame - note->frame)
                                : count - (demuxer.container().is_transport_stream ? 1 : 0);
    if (packet && first > 0 && first < count && scan.records[first - 1].ends_in_zero) {
      --first;  // The hole begins there.
    }
    const std::int64_t last = count - (packet && scan.records.back().group != Group::kNone ? 2 : 1);
    Numbers& damaged = scan.index.damaged_packets;
    for (auto number = std::max<std::int64_t>(first, damaged.empty() ? 0 : damaged.back() + 1);
         number <= last; ++number) {
      damaged.push_back(std::int32_t(number));
    }
  }
  return packet.has_value();
}

// How many bits the sample's duration has, or -1 for the last. One that holds a field, headers
// alone or two frames lasts unlike a frame.
int magnitude_of(AVStream& track, std::size_t number) {
  const AVIndexEntry* next = avformat_index_get_entry(&track, int(number) + 1);
  if (next == nullptr) {
    return -1;
  }
  const std::uint64_t end = next->timestamp;
  return int(std::bit_width(end - avformat_index_get_entry(&track, int(number))->timestamp));
}

}  // namespace

std::optional<Index> index_table(const OpenDemuxer& open, Reading& reading) {
  Diagnostics diagnostics;
  const std::unique_ptr<Demuxer> demuxer = open(diagnostics, Demuxer::Packets::kAsStored);
  const AVCodecID codec = demuxer->track().codecpar->codec_id;
  Scan scan(demuxer->track(), Basis::kTable);
  const std::size_t judged = is_intra_only(codec) ? 1 : kPacketsToJudgeATable;
  // It reads the first samples, and the first of each magnitude, which stands for the others.
  for (std::set<int> magnitudes;;) {
    const std::size_t number = scan.records.size();
    const bool is_new = magnitudes.insert(magnitude_of(demuxer->track(), number)).second;
    const bool has_data = number < judged || (is_new && !is_intra_only(codec));
    demuxer->set_reads_data(has_data);
    if (!scan_packet(scan, *demuxer, diagnostics, has_data, reading.watchdog)) {
      break;
    }
    if (!scan.regularity.is_regular || scan.regularity.has_fields ||
        (scan.regularity.had_keyframe && !scan.records.back().has_picture)) {
      return std::nullopt;
    }
  }
  // In these, a sample need not be a frame, or a parser's packet.
  const bool is_doubtful = scan.regularity.has_unreadable || codec == AV_CODEC_ID_VP8 ||
                           codec == AV_CODEC_ID_MPEG1VIDEO || codec == AV_CODEC_ID_MPEG2VIDEO ||
                           (codec == AV_CODEC_ID_MPEG4 &&
                            std::ranges::any_of(scan.records, [](const Scan::Record& record) {
                              return record.pts != record.dts;
                            }));
  const bool has_false_keyframe = std::ranges::any_of(scan.records, [](const Scan::Record& record) {
    return (record.flags & AV_PKT_FLAG_KEY) != 0 && record.group == Group::kNone;
  });
  const std::optional<Numbers> pictures = scan.sorted_by(&Scan::Record::pts);
  if (is_doubtful || has_false_keyframe || !pictures ||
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
  while (scan.regularity.is_regular &&
         scan_packet(scan, *demuxer, diagnostics, true, reading.watchdog)) {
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
  if (scan.regularity.has_unreadable || (!pictures && !scan.index.damage.empty())) {
    pictures = scan.sorted_by(&Scan::Record::pts);
    if (pictures && std::ranges::is_sorted(*pictures) &&
        std::ranges::any_of(scan.records, &Scan::Record::is_b)) {
      pictures.reset();  // Those are no display times.
    }
  }
  return scan.regularity.is_regular && pictures
             ? predict(scan, *pictures, demuxer->track(), open, reading)
             : std::nullopt;
}

std::optional<Index> index_frames(const OpenDemuxer& open, Reading& reading) {
  Diagnostics diagnostics;
  std::unique_ptr<Demuxer> demuxer = open(diagnostics, Demuxer::Packets::kParsed);
  if (demuxer->may_be_endless()) {
    return std::nullopt;
  }
  Scan scan(demuxer->track(), Basis::kFrames);
  Playback loop(std::move(demuxer), {Decoder::Delay::kAny, true}, reading, diagnostics,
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

}  // namespace cudagray
