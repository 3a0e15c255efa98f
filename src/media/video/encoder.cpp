#include "media/video/encoder.hpp"

#include <cmath>
#include <cstring>

#include "core/cores.hpp"
#include "media/descriptor.hpp"
#include "media/errors.hpp"
#include "media/video/log.hpp"
#include "pixel/write.hpp"

namespace cudagray {
namespace {

constexpr int kTicksPerSecond = 120'000;  // Every usual rate's frame lasts a whole number of them.
constexpr std::size_t kFramesForARate = 9;
constexpr int kMostRateTerm = 1'001'000;
constexpr int kMostSeenRateTerm = 1000;  // Times are often whole milliseconds.

// At faster or coarser settings, plain black and white come back a level or two off.
// `force-cfr` only makes the stream state our rate, and not its ticks.
constexpr char kX264Options[] = "preset=veryfast:qp=16:bf=0:x264-params=force-cfr=1";
constexpr char kVp9Options[] =
    "deadline=realtime:cpu-used=4:row-mt=1:qmin=16:qmax=16:crf=16:b=0:lag-in-frames=0";
// An ordinary MP4 plays only with the index at its end. In fragments, each has its own.
constexpr char kInPieces[] =
    "movflags=empty_moov+default_base_moof:frag_duration=500000:cluster_time_limit=500:"
    "flush_packets=1";

const char* encoder_name(const std::string& type) {
  return type == "mp4" ? "libx264" : "libvpx-vp9";
}

std::int64_t ticks_of(double seconds) { return std::llround(seconds * kTicksPerSecond); }

// Players count frames by it, and drop those that exceed it. Inputs may state none, or a false one.
AVRational rate_of(const std::vector<Frame>& frames) {
  const Timing& last = frames.back().timing;
  const double span = last.timestamp.value_or(0) - frames.front().timing.timestamp.value_or(0);
  const double seen = span > 0 ? double(frames.size() - 1) / span : 1 / last.duration;
  const bool is_true = std::abs(last.frame_rate - seen) < seen / 5;
  return is_true ? av_d2q(last.frame_rate, kMostRateTerm) : av_d2q(seen, kMostSeenRateTerm);
}

}  // namespace

Encoder::Encoder(std::string type)
    : type_(std::move(type)), encoder_(avcodec_find_encoder_by_name(encoder_name(type_))) {
  if (encoder_ == nullptr) {
    throw Failure("this FFmpeg was built without ", encoder_name(type_));
  }
}

void Encoder::call(auto function) {
  const LogCapture log;
  const int status = write_error_ == 0 ? function() : 0;
  if (write_error_ != 0 || status < 0) {
    throw Failure(write_error_ != 0 ? system_cause(write_error_) : log.cause_of(status));
  }
}

void Encoder::write(const Frame& frame) {
  if (muxer_) {
    send(frame);
    return;
  }
  first_frames_.push_back(frame);
  if (first_frames_.size() == kFramesForARate) {
    write_first_frames();
  }
}

void Encoder::write_first_frames() {
  const std::vector<Frame> frames = std::exchange(first_frames_, {});
  start_ = frames.front().timing.timestamp.value_or(0);
  open_muxer(frames.front(), rate_of(frames));
  for (const Frame& frame : frames) {
    send(frame);
  }
}

void Encoder::open_muxer(const Frame& first, AVRational rate) {
  const auto write = [](void* opaque, BytesToWrite bytes, int size) {
    auto& self = *static_cast<Encoder*>(opaque);
    if (self.write_error_ == 0 &&
        !write_all(self.output_.file, {reinterpret_cast<const char*>(bytes), std::size_t(size)})) {
      self.write_error_ = errno;
    }
    return self.write_error_ == 0 ? size : AVERROR(self.write_error_);
  };
  const auto seek = +[](void* self, std::int64_t offset, int whence) -> std::int64_t {
    return lseek(static_cast<Encoder*>(self)->output_.file, offset, whence);
  };
  avio_ = make_avio(this, nullptr, write, output_.can_seek ? seek : nullptr);
  AVFormatContext* muxer = nullptr;
  call([&] {
    return avformat_alloc_output_context2(&muxer, nullptr,
                                          type_ == "mkv" ? "matroska" : type_.c_str(), nullptr);
  });
  muxer_.reset(muxer);
  muxer->pb = avio_.get();
  muxer->flags |= AVFMT_FLAG_BITEXACT;  // So that equal frames give equal files.
  open_codec(first, rate);
  AVStream* track = avformat_new_stream(muxer, nullptr);
  call([&] {
    return track != nullptr ? avcodec_parameters_from_context(track->codecpar, codec_.get())
                            : AVERROR(ENOMEM);
  });
  track->time_base = codec_->time_base;
  track->sample_aspect_ratio = codec_->sample_aspect_ratio;
  track->avg_frame_rate = rate;
  AvOptions options;
  if (output_.is_recording || !output_.can_seek) {
    av_dict_parse_string(options.get(), kInPieces, "=", ":", 0);
  }
  call([&] { return avformat_write_header(muxer, options.get()); });
  needs_finishing_ = true;
}

void Encoder::open_codec(const Frame& first, AVRational rate) {
  const auto [width, height, pixel_size] = first.plane.shape;
  const bool is_h264 = encoder_->id == AV_CODEC_ID_H264;
  codec_ = own(avcodec_alloc_context3(encoder_));
  codec_->width = width;
  codec_->height = height;
  // H.264 has odd sizes only with full-size chroma.
  codec_->pix_fmt = is_h264 && (width | height) % 2 != 0 ? AV_PIX_FMT_YUV444P : AV_PIX_FMT_YUV420P;
  codec_->color_range = AVCOL_RANGE_MPEG;
  codec_->sample_aspect_ratio = av_d2q(first.pixel_aspect, UINT16_MAX);
  codec_->time_base = {1, kTicksPerSecond};
  codec_->framerate = rate;
  codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  codec_->thread_count = is_h264 ? 0 : int(std::min(usable_cores(), 8U));
  AvOptions options;
  av_dict_parse_string(options.get(), is_h264 ? kX264Options : kVp9Options, "=", ":", 0);
  call([&] { return avcodec_open2(codec_.get(), encoder_, options.get()); });
  chroma_ = own(av_buffer_alloc(first.plane.shape.bytes()));
  std::memset(chroma_->data, kNeutralChroma, chroma_->size);
}

void Encoder::send(const Frame& frame) {
  const Av<AVFrame> picture = own(av_frame_alloc());
  picture->format = codec_->pix_fmt;
  picture->width = codec_->width;
  picture->height = codec_->height;
  picture->color_range = codec_->color_range;
  picture->data[0] = frame.plane.data;
  picture->data[1] = picture->data[2] = chroma_->data;
  std::fill_n(picture->linesize, 3, int(frame.plane.stride));
  const auto drop = [](void* owner, std::uint8_t*) {
    delete static_cast<std::shared_ptr<void>*>(owner);
  };
  picture->buf[0] = own(av_buffer_create(frame.plane.data, frame.plane.shape.bytes(), drop,
                                         new std::shared_ptr(frame.owner), 0))
                        .release();
  picture->buf[1] = own(av_buffer_ref(chroma_.get())).release();
  // Matroska counts milliseconds, and no two frames may share one.
  const std::int64_t earliest =
      last_time_ < 0 ? 0 : last_time_ + (type_ == "mp4" ? 1 : kTicksPerSecond / 1000);
  picture->pts = last_time_ =
      std::max(ticks_of(frame.timing.timestamp.value_or(0) - start_), earliest);
  durations_.push_back(ticks_of(frame.timing.duration));
  encode(picture.get());
}

// Without B-frames, packets come in the frames' order.
void Encoder::encode(const AVFrame* frame) {
  call([&] {
    const Av<AVPacket> packet = own(av_packet_alloc());
    int status = avcodec_send_frame(codec_.get(), frame);
    while (status >= 0 && (status = avcodec_receive_packet(codec_.get(), packet.get())) >= 0) {
      packet->duration = durations_.front();
      durations_.pop_front();
      av_packet_rescale_ts(packet.get(), codec_->time_base, muxer_->streams[0]->time_base);
      status = av_write_frame(muxer_.get(), packet.get());
    }
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
  });
}

void Encoder::finish() {
  if (!first_frames_.empty()) {
    write_first_frames();
  }
  if (!std::exchange(needs_finishing_, false)) {
    call([] { return 0; });  // A failed write still counts.
    return;
  }
  encode(nullptr);
  call([&] { return av_write_trailer(muxer_.get()); });
}

}  // namespace cudagray
