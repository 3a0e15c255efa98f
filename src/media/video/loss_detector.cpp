#include "media/video/loss_detector.hpp"

#include <cstring>
#include <functional>
#include <span>
#include <utility>

#include "core/text.hpp"

namespace cudagray {
namespace {

constexpr std::int64_t kUnknownFrameCount = 1 << 30;  // As FFmpeg writes AVI to a pipe.
// A parser gives the packet before the flagged one, then that one, and then the next file's first.
constexpr int kPacketsToAJoint = 2;

constexpr double kSecondsOfAPause = 10;  // Between two recordings, as `ffmpeg` takes it.
constexpr int kTransportPacket = 188;

double seconds_of(std::int64_t time, const AVStream& stream) {
  return time != AV_NOPTS_VALUE ? double(time) * av_q2d(stream.time_base) : 0;
}

double stated_end_of(const Container& container, const AVFormatContext& format,
                     const AVStream& track) {
  switch (container.length) {
    case Container::kIndex: return track.nb_frames > 0 ? seconds_of(track.duration, track) : 0;
    case Container::kTicks:
      return track.nb_frames < kUnknownFrameCount ? seconds_of(track.nb_frames, track) : 0;
    case Container::kFrameCount:
    case Container::kDuration:
    case Container::kHint:
      return format.duration > 0 ? double(format.duration) / AV_TIME_BASE
                                 : seconds_of(track.duration, track);
    default: return 0;
  }
}

}  // namespace

std::vector<std::size_t> ends_of_zeros(std::string_view bytes) {
  static constexpr char kZeros[256] = {};
  std::vector<std::size_t> ends;
  const char* const end = bytes.data() + bytes.size();
  const char* at = bytes.data();
  while (at != end &&
         (at = static_cast<const char*>(memmem(at, end - at, kZeros, sizeof kZeros))) != nullptr) {
    at = std::find_if(at, end, std::identity());
    ends.push_back(at - bytes.data());
  }
  return ends;
}

// These codecs have zeros only as padding, before a start code or the packet's end, yet NVDEC and
// FFmpeg's H.265 decoder make pixels of them, and a picture that is not decoded shows nothing.
bool has_hole(const AVPacket& packet, AVCodecID codec) {
  if (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC && !is_older_mpeg(codec)) {
    return false;
  }
  const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
  return std::ranges::any_of(
      ends_of_zeros(bytes), [&](std::size_t end) { return end < bytes.size() && bytes[end] != 1; });
}

// Each frame of these codecs begins with a length or a mark.
bool begins_in_hole(const AVPacket& sample, AVCodecID codec) {
  constexpr AVCodecID kCodecs[] = {AV_CODEC_ID_H264,       AV_CODEC_ID_HEVC,  AV_CODEC_ID_VP9,
                                   AV_CODEC_ID_AV1,        AV_CODEC_ID_MPEG4, AV_CODEC_ID_MJPEG,
                                   AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_PRORES};
  return std::ranges::count(kCodecs, codec) > 0 &&
         std::memcmp(sample.data, "\0\0\0", std::min(sample.size, 4)) == 0;
}

std::string loss_at(std::int64_t frame, bool is_at_end, const std::string& cause) {
  return is_at_end ? text_of("it is truncated or damaged after ", frame, " frames: ", cause)
                   : text_of("it is damaged near frame ", frame, ": ", cause);
}

LossDetector::LossDetector(const Container& container, const AVFormatContext& format,
                           AVStream& track)
    : container_(container),
      format_(format),
      track_(track),
      indexed_at_start_(avformat_index_get_entries_count(&track)),
      stated_end_(stated_end_of(container, format, track)) {}

std::optional<int> LossDetector::take(const AVPacket& packet) {
  const AVStream& stream = *format_.streams[packet.stream_index];
  const std::int64_t time = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
  if (&stream == &track_ || container_.length != Container::kTicks) {
    reached_ =
        std::max(reached_, seconds_of(std::max(time, packet.pts), stream) +
                               seconds_of(std::max<std::int64_t>(packet.duration, 1), stream));
  }
  if (&stream != &track_) {
    return std::nullopt;
  }
  ++packets_;
  last_position_ = packet.pos >= 0 ? packet.pos : last_position_;
  const bool has_step = time != AV_NOPTS_VALUE && last_time_ != AV_NOPTS_VALUE;
  const std::int64_t step = has_step ? av_sat_sub64(time, last_time_) : 0;
  longest_step_ = std::max(longest_step_, seconds_of(step, stream));
  last_time_ = time;
  return follow_corruption(packet, step);
}

// Where files are joined, a keyframe follows, and times go on, go back or pause. Zeros are padding
// only where times do not go on.
std::optional<int> LossDetector::follow_corruption(const AVPacket& packet, std::int64_t step) {
  if (!since_corrupt_) {
    usual_step_ = std::max<std::int64_t>(step, 1);
    return std::nullopt;
  }
  const bool goes_on = step >= 0 && seconds_of(step, track_) < kSecondsOfAPause;
  const bool skips_time = goes_on && step - usual_step_ > usual_step_ / 2;
  const bool may_be_joint = container_.is_transport_stream && !skips_time;
  if (may_be_joint && *since_corrupt_ < kPacketsToAJoint) {
    ++*since_corrupt_;
    return std::nullopt;
  }
  const std::optional<int> since = std::exchange(since_corrupt_, std::nullopt);
  const bool is_hole = std::exchange(suspects_hole_, false) && goes_on;
  return may_be_joint && !is_hole && (packet.flags & AV_PKT_FLAG_KEY) != 0 ? std::nullopt : since;
}

std::optional<std::string> LossDetector::finish(const End& end) const {
  if (const int listed = avformat_index_get_entries_count(&track_); packets_ < listed) {
    return text_of("its index lists ", listed);
  }
  if (since_corrupt_) {
    return "some of its bytes are missing";
  }
  if (end.unused_bytes > container_.longest_trailer) {
    return text_of("its last ", end.unused_bytes, " bytes hold no frame");
  }
  // A copy of a stream keeps its source's size, so that alone proves nothing.
  const AVDictionaryEntry* size = av_dict_get(format_.metadata, container_.size_tag, nullptr, 0);
  if (size != nullptr && end.bytes < std::strtoll(size->value, nullptr, 10) &&
      stated_end_ - reached_ > longest_step_) {
    return text_of("it is to have ", size->value, " bytes");
  }
  if (std::int64_t unit = 0; container_.is_transport_stream &&
                             av_opt_get_int(format_.priv_data, "ts_packetsize", 0, &unit) == 0 &&
                             unit == kTransportPacket && (end.bytes - last_position_) % unit != 0) {
    return "its last packet is not whole";
  }
  if (container_.length == Container::kFrameCount && packets_ < track_.duration) {
    return text_of("it is to have ", track_.duration);
  }
  if (container_.length == Container::kAnimation && packets_ < track_.nb_frames) {
    return text_of("it is to have ", track_.nb_frames);
  }
  if (std::optional<std::string> cause = check_fragments(end.bytes)) {
    return cause;
  }
  const double tick = av_q2d(track_.time_base);
  const Container::Length length = container_.length;
  // An AVI's index leaves out the frames that were dropped, and its count does not.
  const bool is_exact = length == Container::kTicks && indexed_at_start_ == 0;
  if ((is_exact || (length == Container::kDuration && !end.is_pipe) ||
       (length == Container::kHint && end.is_unsized_url)) &&
      stated_end_ - reached_ >
          (is_exact ? std::max(longest_step_, tick) - tick / 2 : longest_step_ + 1)) {
    return text_of("it is to last ", stated_end_, " s");
  }
  return std::nullopt;
}

// Whole fragments are followed by a small table at most.
std::optional<std::string> LossDetector::check_fragments(std::int64_t bytes) const {
  if (container_.length != Container::kIndex || !has_fragments(track_)) {
    return std::nullopt;
  }
  std::int64_t used = 0;
  std::int64_t most_in_table = 256;
  for (AVStream* stream : std::span(format_.streams, format_.nb_streams)) {
    for (int index = 0; const AVIndexEntry* entry = avformat_index_get_entry(stream, index);
         ++index) {
      used = std::max(used, entry->pos + entry->size);
      most_in_table += 28;
    }
  }
  if (bytes < used || bytes - used > most_in_table) {
    return text_of("its fragments take ", used, " bytes, and it has ", bytes);
  }
  return std::nullopt;
}

std::optional<double> LossDetector::share_done() const {
  return states_length() ? std::optional(std::min(reached_ / stated_end_, 1.0)) : std::nullopt;
}

}  // namespace cudagray
