#pragma once

#include <deque>
#include <string>
#include <vector>

#include "media/frame.hpp"
#include "media/video/ffmpeg.hpp"

namespace cudagray {

// Writes limited-range grey frames of one size as a video.
class Encoder {
 public:
  struct Output {
    int file;
    bool can_seek;
    bool is_recording;  // It cannot be made again, so it must play wherever a failed write cuts it.
  };

  // `type` is "mp4", "mkv" or "webm". Throws if FFmpeg lacks its encoder.
  explicit Encoder(std::string type);

  void start(const Output& output) { output_ = output; }
  void write(const Frame& frame);
  // It may follow a failure, or itself.
  void finish();

 private:
  void write_first_frames();
  void open_muxer(const Frame& first, AVRational rate);
  void open_codec(const Frame& first, AVRational rate);
  void send(const Frame& frame);
  void encode(const AVFrame* frame);
  void call(auto function);

  std::string type_;
  const AVCodec* encoder_;
  Output output_{};
  std::vector<Frame> first_frames_;  // They wait for the header, which states their rate.
  int write_error_ = 0;
  bool needs_finishing_ = false;
  Av<AVIOContext> avio_;
  Av<AVFormatContext> muxer_;
  Av<AVCodecContext> codec_;
  Av<AVBufferRef> chroma_;
  std::deque<std::int64_t> durations_;  // Of the frames that the encoder holds.
  double start_ = 0;  // The time of the first frame, which may be any of its source's.
  std::int64_t last_time_ = -1;
};

}  // namespace cudagray
