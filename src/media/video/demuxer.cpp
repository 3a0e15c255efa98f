#include "media/video/demuxer.hpp"

#include <thread>
#include <tuple>

#include "media/video/access.hpp"

namespace cudagray {
namespace {

// A demuxer steps over a bad packet. One that fails so often in a row is stuck.
constexpr int kMostFailures = 1000;
constexpr int kLongestMark = 80;  // In bytes, as a packet's header, a boundary or an empty page.
constexpr std::int64_t kSomeFrame = INT64_MAX - 1;  // Damage that is found again, in its place.
constexpr std::chrono::milliseconds kCameraPoll(1);

bool is_video(const AVStream& stream) {
  return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

// As a player chooses, the first of equals. av_find_best_stream needs every track decoded first.
auto rank_of(const AVStream* stream) {
  const AVDictionaryEntry* variant = av_dict_get(stream->metadata, "variant_bitrate", nullptr, 0);
  const AVCodecParameters& video = *stream->codecpar;
  const bool may_be_cover =
      video.codec_id == AV_CODEC_ID_MJPEG || video.codec_id == AV_CODEC_ID_PNG;
  return std::tuple(is_video(*stream), stream->nb_frames != 1,
                    (stream->disposition & AV_DISPOSITION_DEFAULT) != 0, !may_be_cover,
                    std::int64_t{video.width} * video.height,
                    variant != nullptr ? std::strtoll(variant->value, nullptr, 10) : 0);
}

// How many frames an MP4's track shows before it shows its first sample again, if it does.
std::optional<std::int64_t> frames_before_repeat(AVStream& track) {
  std::optional<std::int64_t> found;
  std::int64_t first = INT64_MAX;
  std::int64_t frames = 0;
  for (int index = 0; const AVIndexEntry* entry = avformat_index_get_entry(&track, index);
       ++index) {
    const bool is_shown = (entry->flags & AVINDEX_DISCARD_FRAME) == 0;
    if (entry->pos < first || (entry->pos == first && !found)) {
      found = index > 0 && is_shown ? std::optional(frames) : std::nullopt;
      first = entry->pos;
    }
    frames += is_shown ? 1 : 0;
  }
  return found;
}

}  // namespace

// avformat_find_stream_info is not called: it decodes frames, and waits seconds for a camera's.
Demuxer::Demuxer(const Input& input, std::unique_ptr<ByteStream> bytes, const AVInputFormat& format,
                 Packets packets, Watchdog& watchdog, Diagnostics& diagnostics,
                 std::optional<int> track)
    : input_(input),
      packets_(packets),
      wanted_track_(track),
      watchdog_(watchdog),
      diagnostics_(diagnostics),
      container_(container_of(format)) {
  if (container_.contents == Container::kOtherFiles ||
      (container_.contents == Container::kPlaylist && !may_be_playlist(input))) {
    throw Failure("it is a list of other files (", format.name, "), which are not opened");
  }
  if (container_.length == Container::kAnimation) {
    bytes->make_seekable();
    had_keyframe_ = true;  // Its first frame is drawn on a clear canvas, whatever its flags say.
  }
  if (bytes) {
    io_ = std::make_unique<Rewindable>(std::move(bytes), watchdog);
    // FFmpeg's only sign of lost packets is a counter, which goes round after 16.
    if (container_.is_transport_stream) {
      io_->look_for_holes();
    }
  }
  if (const std::optional<std::string> failure = open(format, Fragments::kAllAtFirst)) {
    // One bad fragment fails the whole of an MP4.
    if (container_.length != Container::kIndex || !io_->bytes().can_seek() ||
        open(format, Fragments::kInTurn)) {
      fail_to_connect(io_ ? 0 : open_status_, *failure);
    }
    diagnostics.note_damage(kSomeFrame, *failure);
  }
  // The others' first video packet decides, as a track may be announced late, or in vain.
  if ((format_->ctx_flags & AVFMTCTX_NOHEADER) == 0 ||
      container_.contents == Container::kPlaylist) {
    choose(best_track());
    recover_fragments(format);
  }
  if (container_.name == "rtsp") {
    play();
  }
  has_packet_ = read();
  if (track_ == nullptr) {
    choose(best_track());
  }
}

void Demuxer::play() {
  if (track_ != nullptr && track_->codecpar->codec_id == AV_CODEC_ID_RAWVIDEO &&
      track_->codecpar->format == AV_PIX_FMT_YUV420P) {
    throw Failure("FFmpeg garbles uncompressed 4:2:0 over RTP; in Python, pipeline= reads it");
  }
  const LogCapture log;
  if (const int status = av_read_play(format_.get()); status < 0) {
    watchdog_.check();
    fail_to_connect(status, log.cause_of(status));
  }
}

// A damaged fragment of an MP4 hides all those behind it, which a table at the file's end still
// lists. That table's times are less reliable, so it is not for whole files.
void Demuxer::recover_fragments(const AVInputFormat& format) {
  // A demuxer that has not looked through the whole file has found an index of it at its start.
  const std::int64_t bytes = io_ && io_->bytes().can_seek() ? size().value_or(0) : 0;
  if (bytes == 0 || avio_tell(io_->avio()) < bytes) {
    return;
  }
  if (const std::optional<std::string> cause = detector_->check_fragments(bytes)) {
    const int frames = avformat_index_get_entries_count(track_);
    diagnostics_.note_damage(frames, loss_at(frames, true, *cause));
    if (!open(format, Fragments::kByTable) || !open(format, Fragments::kInTurn)) {
      choose(best_track());
    }
  }
}

// Returns why it cannot.
std::optional<std::string> Demuxer::open(const AVInputFormat& format, Fragments fragments) {
  AVFormatContext* context = own(avformat_alloc_context()).release();
  context->interrupt_callback = interrupt_at(watchdog_);
  context->flags |= AVFMT_FLAG_NOFILLIN;  // Without the stream's info it would guess times wrongly.
  context->flags |= packets_ == Packets::kAsStored ? AVFMT_FLAG_NOPARSE : 0;
  context->opaque = this;
  context->io_open = [](AVFormatContext* outer, AVIOContext** opened, const char* name, int,
                        AVDictionary** options) {
    return static_cast<Demuxer*>(outer->opaque)
        ->open_named(*opened, name, options != nullptr ? *options : nullptr);
  };
  AvOptions options;
  // Whatever a demuxer would open past `io_open` is refused.
  options.set("protocol_whitelist", io_ ? "none" : input_.scheme.protocols);
  options.set("merge_pmt_versions", "1");   // A new TS programme goes on in the same track.
  options.set("rtsp_flags", "prefer_tcp");  // UDP would lose what a slow consumer leaves waiting.
  options.set("rtsp_transport", input_.scheme.transport);
  options.set("allowed_media_types", "video");
  options.set("initial_pause", "1");  // Without video, a server would only refuse to play.
  options.set("use_mfra_for", fragments == Fragments::kByTable ? "pts" : nullptr);
  options.set("flv_full_metadata", "1");
  options.set("default_fps", "10");  // Browsers show an APNG's frame with no delay for 100 ms.
  std::string name = input_.name;
  if (io_) {
    context->pb = io_->avio();
    context->flags |= fragments == Fragments::kInTurn ? AVFMT_FLAG_IGNIDX : 0;
    avio_seek(context->pb, 0, SEEK_SET);
    name = input_.kind == Input::Kind::kUrl ? io_->bytes().url() : kPlaylistName;
  } else if (input_.kind == Input::Kind::kCamera) {
    context->flags |= AVFMT_FLAG_NONBLOCK;  // Its own wait has no end.
  }
  const LogCapture log;
  if (const int status = avformat_open_input(&context, name.c_str(), &format, options.get());
      status < 0) {
    check_input();
    watchdog_.check();
    open_status_ = status;
    const char* kind = input_.kind == Input::Kind::kCamera ? "it does not start as a V4L2 camera: "
                       : io_ && status != AVERROR(EINVAL)  ? "it is truncated or damaged: "
                                                           : "";
    return diagnostics_.damage_or(kind + log.cause_of(status));
  }
  format_.reset(context);
  look_for_joint(log);
  // An edit list marks a pause with this time, which FFmpeg then looks for among the frames.
  has_pause_ = log.warning.ends_with("searching for timestamp: -1");
  return std::nullopt;
}

// Of MP4s that are joined, only those in fragments are read to the end. In a pipe, the second shows
// only behind the first's frames.
void Demuxer::look_for_joint(const LogCapture& log) {
  if (!log.skip.empty() && container_.length == Container::kIndex && format_->nb_streams > 0 &&
      !has_fragments(*format_->streams[0])) {
    diagnostics_.note_damage(kSomeFrame, "it holds several MP4s, and only the first is read");
  }
}

int Demuxer::open_named(AVIOContext*& opened, const char* name, const AVDictionary* options) try {
  const LogCapture log;
  const int status = container_.contents == Container::kPlaylist
                         ? open_named_in(input_, opened, name, watchdog_, options)
                         : AVERROR(EACCES);
  if (status < 0 && status != AVERROR_EXIT) {
    note(text_of("a part of it cannot be opened (", log.cause_of(status), "): ", name));
  }
  return status;
} catch (const std::exception&) {
  return AVERROR(ENOMEM);
}

AVStream* Demuxer::best_track() const {
  const std::span streams(format_->streams, format_->nb_streams);
  const auto best = wanted_track_ ? std::ranges::find(streams, *wanted_track_, &AVStream::index)
                                  : std::ranges::max_element(streams, {}, rank_of);
  if (best == streams.end() || !is_video(**best)) {
    throw Failure(diagnostics_.damage_or("it holds no picture or video"));
  }
  return *best;
}

void Demuxer::choose(AVStream* track) {
  track_ = track;
  is_intra_only_ = is_intra_only(track->codecpar->codec_id);
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    // Where it is cheap, sound is read too, to see whether the input lasts as long as it says.
    if (stream != track && (is_video(*stream) || container_.length == Container::kIndex ||
                            container_.contents == Container::kPlaylist)) {
      stream->discard = AVDISCARD_ALL;
    }
  }
  detector_ = std::make_unique<LossDetector>(container_, *format_, *track);
  if (const auto frames = has_pause_ ? frames_before_repeat(*track) : std::nullopt) {
    diagnostics_.note_damage(*frames, text_of("its edit list has a pause after ", *frames,
                                              " frames, which FFmpeg fills with the first ones"));
  }
}

std::optional<Packet> Demuxer::next() {
  if (!std::exchange(has_packet_, false) && !read()) {
    finish();
    return std::nullopt;
  }
  const bool is_shown = had_keyframe_ && (packet_->flags & AV_PKT_FLAG_DISCARD) == 0;
  const Packet packet{packet_.get(), had_keyframe_ ? frames_ : -1, has_hole_};
  frames_ += is_shown ? 1 : 0;
  return packet;
}

// A format without an index of its own is found by the byte.
bool Demuxer::seek(std::int64_t position, std::int64_t time) {
  const int flags = format_->iformat->flags;
  const bool by_bytes = (flags & AVFMT_NO_BYTE_SEEK) == 0 && container_.seeks_by_bytes(flags);
  if (by_bytes ? position < 0 : time == AV_NOPTS_VALUE) {
    return false;
  }
  has_packet_ = false;
  watchdog_.reset();
  watchdog_.resume();
  const LogCapture log;
  return av_seek_frame(format_.get(), track_->index, by_bytes ? position : time,
                       by_bytes ? AVSEEK_FLAG_BYTE : AVSEEK_FLAG_BACKWARD) >= 0;
}

void Demuxer::check_input() const {
  if (io_) {
    io_->check();
  }
}

// Returns at the track's next packet, or with false at the end.
bool Demuxer::read() {
  if (silence_) {
    throw Outage(*silence_);
  }
  watchdog_.resume();
  for (int failures = 0; failures < kMostFailures && !watchdog_.has_expired();) {
    const int status = read_any();
    if (status >= 0 && take_packet()) {
      return true;
    }
    if (status == AVERROR(EAGAIN)) {
      std::this_thread::sleep_for(kCameraPoll);
    } else if (status == AVERROR_INVALIDDATA && !is_at_end()) {
      ++failures;
    } else if (status < 0) {
      break;
    }
  }
  watchdog_.check();
  return false;
}

// Returns FFmpeg's status, and notes what it says of loss.
int Demuxer::read_any() {
  av_packet_unref(packet_.get());
  if (const AVIndexEntry* entry =
          reads_data_ ? nullptr : avformat_index_get_entry(track_, int(detector_->packets()))) {
    io_->leave_unread(entry->pos, entry->size);
  }
  const LogCapture log;
  const int status = av_read_frame(format_.get(), packet_.get());
  // A wait that was ended cuts a packet short, through no fault of the input's.
  if (watchdog_.has_expired()) {
    silence_ = watchdog_.silence();
    return status;
  }
  look_for_joint(log);
  const bool is_behind_hole = io_ && io_->has_passed_hole() && !is_at_end();
  if (detector_ && had_keyframe_ && (is_behind_hole || log.corrupt_track == track_->index)) {
    detector_->suspect_loss(is_behind_hole);
  }
  bool has_skipped = false;
  if (status >= 0 && io_) {
    const std::int64_t start = std::exchange(used_bytes_, avio_tell(io_->avio()));
    // An MP4's packets are where its tables say, whatever lies between them.
    has_skipped = had_keyframe_ && container_.length != Container::kIndex &&
                  used_bytes_ - start - packet_->size > kLongestMark;
  }
  const bool has_failed = status < 0 && status != AVERROR_EOF && status != AVERROR(EAGAIN) &&
                          !(is_at_end() && unused_bytes() == 0);
  const std::string cause = !log.loss.empty()                  ? log.loss
                            : has_skipped && !log.skip.empty() ? log.skip
                            : log.corrupt_track && is_at_end() ? "its last packet is not whole"
                            : has_failed                       ? log.cause_of(status)
                                                               : "";
  if (!cause.empty()) {
    note(loss_at(frames_, is_at_end(), cause));
  }
  return status;
}

// Returns whether the decoder is to have it.
bool Demuxer::take_packet() {
  AVStream* stream = format_->streams[packet_->stream_index];
  if (track_ == nullptr && is_video(*stream)) {
    choose(stream);
  }
  if (io_ && !(detector_ && detector_->is_within_index())) {
    io_->stop_recording();
  }
  if (!detector_ || (is_at_end() && (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0)) {
    return false;
  }
  // FFmpeg would drop the frames of a fragment whose times overlap the last one's.
  if (container_.length == Container::kIndex && stream->nb_frames == 0 && frames_ > 0) {
    packet_->flags &= ~AV_PKT_FLAG_DISCARD;
  }
  std::optional<int> back = detector_->take(*packet_);
  if (stream == track_) {
    packet_->flags |= is_intra_only_ ? AV_PKT_FLAG_KEY : 0;
    had_keyframe_ = had_keyframe_ || (packet_->flags & AV_PKT_FLAG_KEY) != 0 ||
                    stream->codecpar->codec_id == AV_CODEC_ID_FFV1;
    has_hole_ = reads_data_ && has_hole(*packet_, stream->codecpar->codec_id);
    back = has_hole_ ? 0 : back;
  }
  if (back) {
    const std::int64_t frame = std::max<std::int64_t>(frames_ - *back, 0);
    diagnostics_.note_damage(frame, loss_at(frame, false, "some of its bytes are missing"));
  }
  // An empty packet would tell the decoder that the stream has ended.
  return stream == track_ && packet_->size > 0;
}

bool Demuxer::is_at_end() const {
  return io_ && io_->avio()->eof_reached != 0 && container_.contents != Container::kPlaylist;
}

// Behind the last packet.
std::int64_t Demuxer::unused_bytes() const {
  const std::int64_t count = byte_count() - used_bytes_;
  return count > kLongestMark ? count : 0;
}

std::int64_t Demuxer::byte_count() const {
  return io_ ? size().value_or(io_->bytes().position()) : 0;
}

void Demuxer::finish() {
  try {
    check_input();
  } catch (const Damage& damage) {
    diagnostics_.note_damage(frames_ - 1, damage.what());
  }
  watchdog_.check();
  if (states_no_length()) {
    throw Failure("the live stream ended");
  }
  const LossDetector::End end{.bytes = byte_count(),
                              .unused_bytes = unused_bytes(),
                              .is_pipe = input_.kind == Input::Kind::kPipe,
                              .is_unsized_url = input_.kind == Input::Kind::kUrl && !size()};
  if (const std::optional<std::string> cause = detector_->finish(end)) {
    note(loss_at(frames_, true, *cause));
    // A recording over RTSP tolerates the loss of packets, but not of its end.
    if (is_live()) {
      throw Failure("the stream ended before its stated duration");
    }
  }
}

void Demuxer::note(std::string loss) { diagnostics_.note_damage(frames_, std::move(loss)); }

std::optional<std::int64_t> Demuxer::size() const {
  return io_ && container_.contents != Container::kPlaylist ? io_->bytes().size() : std::nullopt;
}

bool Demuxer::states_no_length() const {
  return input_.kind != Input::Kind::kPipe && !size() && !detector_->states_length();
}

bool Demuxer::is_live() const { return !io_ || states_no_length(); }

bool Demuxer::may_be_endless() const {
  return is_live() || (!size() && !detector_->states_length());
}

std::optional<double> Demuxer::share_done() const {
  const std::optional<std::int64_t> bytes = size();
  return bytes ? std::min(double(avio_tell(io_->avio())) / double(*bytes), 1.0)
               : detector_->share_done();
}

}  // namespace cudagray
