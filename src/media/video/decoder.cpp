#include "media/video/decoder.hpp"

#include "core/limits.hpp"
#include "media/video/messages.hpp"
#include "media/video/nvdec.hpp"

namespace cudagray {
namespace {

constexpr int kMostFailures = 100;
constexpr int kLeadingFrames = 16;  // The most that an open group has.
// The `pts` of a frame that an edit list hides. FFmpeg 5.1's dav1d does not heed the packet's flag.
constexpr std::int64_t kDiscarded = -1;

// That of a frame which is hidden but may show a flaw, and back.
constexpr std::int64_t mirrored(std::int64_t pts) { return kDiscarded - 1 - pts; }

bool has_alpha(const AVStream& track) {
  const AVDictionaryEntry* alpha = av_dict_get(track.metadata, "alpha_mode", nullptr, 0);
  return alpha != nullptr && std::string_view(alpha->value) == "1";
}

std::uint32_t checksum_of_matrix(const std::uint8_t* matrix) {
  return matrix != nullptr
             ? checksum_of({reinterpret_cast<const char*>(matrix), 9 * sizeof(std::int32_t)})
             : 0;
}

// FFmpeg's own VP8 and VP9 decoders leave alpha out, and its own AV1 decoder needs hardware.
const AVCodec* find_decoder(const Decoder::Track& track, bool on_nvdec) {
  const AVCodecID id = track.parameters->codec_id;
  if (track.has_alpha && (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9)) {
    return on_nvdec ? nullptr
                    : avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
  }
  return on_nvdec ? avcodec_find_decoder_by_name(avcodec_get_name(id)) : avcodec_find_decoder(id);
}

// An H.264 thread judges a second field's slices by the last frame that it began, and so flags
// sound ones. Those that do fail are in the log.
bool is_concealed(const AVFrame& frame) {
  const int unreliable = is_interlaced(frame) ? FF_DECODE_ERROR_DECODE_SLICES : 0;
  return (frame.decode_error_flags & ~unreliable) != 0 ||
         (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

}  // namespace

Decoder::Track::Track(const AVStream& stream)
    : parameters(own(avcodec_parameters_alloc())),
      has_alpha(cudagray::has_alpha(stream)),
      display_matrix(checksum_of_matrix(display_matrix_of(stream))) {
  if (avcodec_parameters_copy(parameters.get(), stream.codecpar) < 0) {
    throw std::bad_alloc();
  }
}

Decoder::Decoder(Track track, Use use) : track_(std::move(track)), use_(std::move(use)) {
  const AVCodecParameters& stream = *track_.parameters;
  if (stream.width > 0 && stream.height > 0) {
    check_size("a frame", kGray8, stream.width, stream.height);
  }
  for (Listener& listener : listeners_) {
    listener.decoder = this;
  }
  if (stream.codec_id == AV_CODEC_ID_H264) {
    syntax_.emplace(stream);
  }
  open(use_.nvdec && find_decoder(track_, true) != nullptr ? Place::kNvdec : Place::kCpu);
}

Decoder::~Decoder() {
  const BesideCaptures beside(nvdec_ != nullptr);
  frame_.reset();
  codec_.reset();
}

void Decoder::report_to(OnFlaw on_flaw, std::int64_t frames) {
  on_flaw_ = std::move(on_flaw);
  frames_ = frames;
}

void Decoder::adopt(const Use& use) {
  use_ = use;
  was_on_device_.reset();
}

void Decoder::open(Place place) {
  place_ = place;
  is_trying_nvdec_ = owes_flush_ = false;
  const bool on_nvdec = place == Place::kNvdec;
  const AVCodecID id = track_.parameters->codec_id;
  const AVCodec* decoder = find_decoder(track_, on_nvdec);
  if (decoder == nullptr) {
    char tag[AV_FOURCC_MAX_STRING_SIZE] = "";
    throw Failure("this FFmpeg has no decoder for its video, which is ",
                  id != AV_CODEC_ID_NONE
                      ? avcodec_get_name(id)
                      : av_fourcc_make_string(tag, track_.parameters->codec_tag));
  }
  const LogCapture log;
  codec_ = own(avcodec_alloc_context3(decoder));
  if (avcodec_parameters_to_context(codec_.get(), track_.parameters.get()) < 0) {
    throw std::bad_alloc();
  }
  listeners_[packets_ % listeners_.size()].listen_to(*codec_);
  codec_->apply_cropping = 0;  // It would round the left edge, and leave NVDEC's alone.
  codec_->thread_count = on_nvdec ? 1 : use_.threads;
  // With frame threads, Theora's decoder cannot go on to the next file of a chain. In FFmpeg 7.1,
  // each of MPEG-4's that last skipped a picture repeats a frame at the end.
  if (use_.delay == Delay::kNone || id == AV_CODEC_ID_THEORA || id == AV_CODEC_ID_MPEG4) {
    codec_->thread_type = FF_THREAD_SLICE;
    av_opt_set_int(codec_.get(), "max_frame_delay", 1, AV_OPT_SEARCH_CHILDREN);  // dav1d's.
  }
  if (id == AV_CODEC_ID_APNG) {
    codec_->err_recognition |= AV_EF_CRCCHECK;
  }
  if (id == AV_CODEC_ID_H264 || id == AV_CODEC_ID_HEVC) {
    codec_->export_side_data |= AV_CODEC_EXPORT_DATA_FILM_GRAIN;  // NVDEC would not add it.
  }
  if (id == AV_CODEC_ID_H264) {
    // Only this log tells mono from 4:2:0. The container's headers are read as the decoder opens.
    codec_->debug = packets_ == 0 ? FF_DEBUG_PICT_INFO : 0;
    // Or it drops a frame on finding that a stream is reordered which did not say so.
    codec_->strict_std_compliance = use_.delay != Delay::kNone ? FF_COMPLIANCE_STRICT : 0;
  }
  if (on_nvdec && !open_nvdec()) {
    open(Place::kCpu);
  } else if (const int status = avcodec_open2(codec_.get(), decoder, nullptr); status < 0) {
    throw Failure("its ", avcodec_get_name(id), " cannot be decoded: ", log.cause_of(status));
  }
}

bool Decoder::open_nvdec() {
  Av<AVBufferRef> device(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
  if (!device || !use_.nvdec) {
    return false;
  }
  try {
    if (free_memory(*use_.nvdec) < room_for_nvdec(*track_.parameters)) {
      return false;
    }
    nvdec_ = nvdec_ ? std::move(nvdec_) : NvdecContext::open(*use_.nvdec);
  } catch (const std::runtime_error&) {
    return false;  // A model may have taken all of the GPU's memory.
  }
  nvdec_->lend_to(*reinterpret_cast<AVHWDeviceContext*>(device->data));
  if (av_hwdevice_ctx_init(device.get()) < 0) {
    return false;
  }
  codec_->hw_device_ctx = device.release();
  codec_->get_format = [](AVCodecContext* codec, const AVPixelFormat* offered) {
    auto* listener = static_cast<Listener*>(static_cast<DecoderListener*>(codec->opaque));
    return listener->decoder->choose_format(offered);
  };
  return true;
}

// At each change of format, and again without CUDA on offer if NVDEC has refused.
AVPixelFormat Decoder::choose_format(const AVPixelFormat* offered) {
  is_trying_nvdec_ = true;
  const std::int64_t pts = listeners_[packets_ % listeners_.size()].pts;
  const bool is_mono_h264 = coded_format_at(pts) == AV_PIX_FMT_GRAY8;
  // Only a packet's first frame can be a keyframe.
  const bool suits = place_ == Place::kNvdec &&
                     suits_nvdec(*codec_, is_mono_h264, std::exchange(is_at_keyframe_, false));
  for (const AVPixelFormat* choice = offered; suits && *choice != AV_PIX_FMT_NONE; ++choice) {
    if (*choice == AV_PIX_FMT_CUDA) {
      note_format(pts, codec_->sw_pix_fmt);
      return *choice;
    }
  }
  place_ = Place::kLeavingNvdec;
  return AV_PIX_FMT_NONE;
}

void Decoder::send(const std::optional<Packet>& packet) {
  const BesideCaptures beside(nvdec_ != nullptr);
  if (!packet) {
    has_ended_ = true;
    if (can_push()) {
      pushes_left_ = codec_->has_b_frames;
    } else {
      const LogCapture log;
      note(avcodec_send_packet(codec_.get(), nullptr), log);
    }
    return;
  }
  began_at_keyframe_ = began_at_keyframe_ || (packets_ == 0 && packet->frame == 0);
  const PacketSyntax read = syntax_ ? syntax_->read(*packet->data) : PacketSyntax{};
  // The parser does not see headers that come beside a packet.
  needs_chroma_ |=
      read.may_be_rgb ||
      av_packet_get_side_data(packet->data, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr;
  const PacketSyntax syntax = (packet->data->flags & AV_PKT_FLAG_KEY) != 0 ? read : PacketSyntax{};
  const bool is_idr = syntax.group == PacketSyntax::Group::kClosed;
  if (std::exchange(owes_flush_, false) && !is_idr) {
    const LogCapture log;
    flush();
  }
  if (is_idr && is_on_nvdec()) {
    const bool is_frame = syntax.field == PacketSyntax::Field::kNone && !packet->has_hole;
    last_idr_ = is_frame ? own(av_packet_clone(packet->data)) : nullptr;
  }
  if (begins_new_sequence(syntax)) {
    renewing_ = own(av_packet_clone(packet->data));
    renewed_ = {renewing_.get(), packet->frame, false, packet->role};
  } else {
    pass_on(*packet);
  }
}

// Up to FFmpeg 7.1, a flush costs H.264 its NVDEC decoder, and a drain needs a flush. But each copy
// of an IDR frame pushes one frame out, and the next IDR frame makes it forget all that came
// before.
bool Decoder::can_push() const { return is_on_nvdec() && last_idr_ && !renewing_ && !had_flaw_; }

// Where clips are joined, H.264's decoder would give one that states no range the range of the
// last.
bool Decoder::begins_new_sequence(const PacketSyntax& syntax) {
  if (syntax.group == PacketSyntax::Group::kNone && syntax.headers.sequence == 0) {
    return false;
  }
  const bool is_new = sequence_ && syntax.group == PacketSyntax::Group::kClosed &&
                      syntax.headers.parameters != 0 &&
                      differs(syntax.headers.sequence, *sequence_);
  sequence_ = is_new || !sequence_ ? syntax.headers.sequence : sequence_;
  return is_new;
}

void Decoder::pass_on(const Packet& packet) {
  if (place_ == Place::kNvdec && !replay_.keep(packet, codec_->codec_id)) {
    place_ = Place::kLeavingNvdec;
  } else {
    decode(packet);
  }
}

void Decoder::decode(const Packet& packet) {
  const LogCapture log;
  is_at_keyframe_ = (packet.data->flags & AV_PKT_FLAG_KEY) != 0;
  Listener& listener = listeners_[++packets_ % listeners_.size()];
  listener.pts = packet.data->pts;
  const bool is_context = packet.role == Packet::Role::kContext;
  listener.frame = has_begun() && !is_context ? std::max(packet.frame, frames_) : -1;
  listener.reordered = codec_->has_b_frames;
  listener.listen_to(*codec_);
  // Other decoders may be reading the same packet.
  if (av_packet_ref(packet_.get(), packet.data) < 0) {
    throw std::bad_alloc();
  }
  packet_->flags |= is_context ? AV_PKT_FLAG_DISCARD : 0;
  packet_->pts = (packet_->flags & AV_PKT_FLAG_DISCARD) != 0 ? kDiscarded
                 : packet.role == Packet::Role::kHidden      ? mirrored(packet_->pts)
                                                             : packet_->pts;
  const bool is_h264 = codec_->codec_id == AV_CODEC_ID_H264;
  // Only an FFmpeg built with --enable-gray heeds this. H.265 gains nothing, and with older codecs
  // it changes the frames' format or range.
  codec_->flags &= ~AV_CODEC_FLAG_GRAY;
  codec_->flags |= is_h264 && !needs_chroma_ ? AV_CODEC_FLAG_GRAY : 0;
  // Or it withholds the frames of an open group that it is drained of.
  codec_->flags2 |= is_h264 && was_restarted_ ? AV_CODEC_FLAG2_SHOW_ALL : 0;
  codec_->debug = is_h264 && (is_at_keyframe_ || frames_ == 0) ? FF_DEBUG_PICT_INFO : 0;
  // Frames that refer to those before the first keyframe would be made from grey. H.264's decoder
  // sees to that itself. The others get such packets for their headers alone, and then start anew.
  const bool skips = packet.frame < 0 && frames_ == 0 && !is_h264;
  if (codec_->skip_frame == AVDISCARD_NONKEY && !skips && frames_ == 0) {
    flush();
  }
  codec_->skip_frame = skips ? AVDISCARD_NONKEY : AVDISCARD_DEFAULT;
  const int status = avcodec_send_packet(codec_.get(), packet_.get());
  av_packet_unref(packet_.get());
  note(status, log);
  is_trying_nvdec_ = place_ == Place::kLeavingNvdec;
}

AVFrame* Decoder::receive() {
  const BesideCaptures beside(nvdec_ != nullptr);
  for (int failures = 0; failures < kMostFailures;) {
    const LogCapture log;
    const int status = avcodec_receive_frame(codec_.get(), frame_.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
      if (!move_on()) {
        return nullptr;
      }
      failures = 0;
      continue;
    }
    if (status < 0) {
      note(status, log);
      ++failures;
      continue;
    }
    if (frame_->pts == kDiscarded ||
        (place_ == Place::kLeavingNvdec && replay_.shows(frame_->pts))) {
      continue;
    }
    const bool is_hidden = frame_->pts < kDiscarded && frame_->pts != AV_NOPTS_VALUE;
    if (is_concealed(*frame_)) {
      report({frames_, is_hidden ? mirrored(frame_->pts) : frame_->pts,
              "the decoder had to conceal errors"});
    }
    if (is_hidden) {
      continue;
    }
    ++frames_;
    const bool is_on_device = frame_->format == AV_PIX_FMT_CUDA;
    if (std::exchange(was_on_device_, is_on_device) != is_on_device) {
      log_step(text_of("decoding ", avcodec_get_name(codec_->codec_id), " on ",
                       is_on_device ? "NVDEC" : "the CPU"));
    }
    if (is_on_device) {
      nvdec_->wait();
    }
    return frame_.get();
  }
  throw Failure(last_error_);
}

void Decoder::discard_frames() {
  while (receive() != nullptr) {
  }
}

// In FFmpeg 7.1, H.265's decoder keeps the frames that were ready to come out.
void Decoder::flush() {
  avcodec_flush_buffers(codec_.get());
  while (avcodec_receive_frame(codec_.get(), frame_.get()) == 0) {
  }
}

void Decoder::restart() {
  const BesideCaptures beside(nvdec_ != nullptr);
  const LogCapture log;
  if (can_push()) {
    discard_frames();
    if (!has_ended_ && !owes_flush_) {
      send(std::nullopt);
      discard_frames();
    }
  }
  replay_ = {};
  was_restarted_ = true;
  has_ended_ = false;
  pushes_left_ = 0;
  av_frame_unref(frame_.get());
  owes_flush_ = can_push();
  if (std::exchange(renewing_, nullptr) || place_ == Place::kLeavingNvdec) {
    open(place_ == Place::kNvdec ? Place::kNvdec : Place::kCpu);
  } else if (!owes_flush_) {
    flush();
  }
  const AVPixelFormat format = coded_format_at(INT64_MAX);
  const std::lock_guard lock(formats_mutex_);
  coded_formats_ = {{INT64_MIN, format}};
}

// Takes the next step to another decoder, when this one has no frame. False if there is none.
bool Decoder::move_on() {
  if (place_ == Place::kLeavingNvdec) {
    if (avcodec_send_packet(codec_.get(), nullptr) == AVERROR_EOF) {
      open(Place::kCpu);
    }
    return true;
  }
  if (pushes_left_ > 0 && is_on_nvdec()) {
    --pushes_left_;
    decode({.data = last_idr_.get(), .frame = 0, .role = Packet::Role::kContext});
    return true;
  }
  const std::optional<Packet> packet = place_ == Place::kCpu ? replay_.next() : std::nullopt;
  if (packet) {
    decode(*packet);
    return true;
  }
  if (renewing_ && avcodec_send_packet(codec_.get(), nullptr) == AVERROR_EOF) {
    const Av<AVPacket> first = std::move(renewing_);
    open(place_);
    pass_on(renewed_);
    return true;
  }
  return renewing_ != nullptr;
}

AVPixelFormat Decoder::coded_format_at(std::int64_t pts) const {
  const std::lock_guard lock(formats_mutex_);
  return std::prev(coded_formats_.upper_bound(pts))->second;
}

void Decoder::note_format(std::int64_t pts, AVPixelFormat format) {
  if (coded_format_at(pts) != format) {
    const std::lock_guard lock(formats_mutex_);
    coded_formats_[pts] = format;
  }
}

// Threads give errors in the order of the frames.
void Decoder::note(int status, const LogCapture& log) {
  // dav1d's threads can say this of a frame that refers to a damaged one.
  if (status == AVERROR(ENOMEM) && codec_->codec_id != AV_CODEC_ID_AV1) {
    throw std::bad_alloc();
  }
  if (status < 0 && has_begun() && place_ != Place::kLeavingNvdec) {
    last_error_ = loss_at(frames_, false, log.cause_of(status));
    report({frames_, -1, log.cause_of(status)});
  }
}

void Decoder::report(const Flaw& flaw) {
  had_flaw_ = true;
  if (on_flaw_) {
    on_flaw_(flaw);
  }
}

void Decoder::Listener::hear(int level, const std::string& text) {
  if (text.starts_with("sps:")) {
    decoder->note_format(pts,
                         text.find(" Gray ") != text.npos ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_NONE);
  }
  const bool is_harmless = holds_any(text, kHarmlessErrors) ||
                           (frame <= kLeadingFrames && holds_any(text, kHarmlessErrorsAtStart));
  if (level <= AV_LOG_ERROR && frame >= 0 && !decoder->is_trying_nvdec_ && !is_harmless) {
    decoder->report({std::max<std::int64_t>(frame - reordered, 0), pts, text});
  }
}

}  // namespace cudagray
