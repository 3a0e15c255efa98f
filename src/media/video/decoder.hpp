#pragma once

#include <array>
#include <atomic>

#include "media/video/demuxer.hpp"
#include "media/video/log.hpp"

namespace cudagray {

// Decodes a track's packets, on NVDEC where that gives the CPU's bytes. It knows nothing of where
// they come from. What it cannot decode is noted as damage.
class Decoder {
 public:
  // How many frames it may hold back, to decode several at once.
  enum class Delay { kNone, kShort, kAny };

  // `track` and `reading` must outlive this.
  Decoder(const AVStream& track, Delay delay, Reading& reading);

  // Only when `receive` has given nothing. None is the end, after which it gives what it holds.
  void send(const std::optional<Packet>& packet);
  // Valid until the next call, and complete. It has its packet's `pts`. Null if it has none now.
  AVFrame* receive();

  // What the samples are, whatever an NVDEC frame holds them in.
  [[nodiscard]] AVPixelFormat coded_format() const { return codec_->sw_pix_fmt; }
  // In frames a second, or 0 if the stream states none.
  [[nodiscard]] double coded_rate() const {
    return codec_->framerate.num > 0 && codec_->framerate.den > 0 ? av_q2d(codec_->framerate) : 0;
  }
  [[nodiscard]] bool is_mono_h264() const { return is_mono_h264_; }

 private:
  // For the messages about one packet.
  struct Listener final : DecoderListener {
    void hear(int level, const std::string& text) override;

    Decoder* decoder = nullptr;
    std::int64_t frame = 0;
    int reordered = 0;
  };

  // Until a capture that begins between keyframes has given a frame, errors are no damage.
  [[nodiscard]] bool has_begun() const { return began_at_keyframe_ || frames_ > 0; }
  void open(bool on_nvdec);
  bool open_nvdec();
  AVPixelFormat choose_format(const AVPixelFormat* offered);
  void note(int status, const LogCapture& log);
  void note(std::int64_t frame, const std::string& cause);

  const AVStream& track_;
  Delay delay_;
  Reading& reading_;
  std::array<Listener, 64> listeners_;  // More than the packets that threads hold at a time.
  std::int64_t packets_ = 0;
  std::int64_t frames_ = 0;
  bool began_at_keyframe_ = false;
  bool is_at_keyframe_ = false;
  bool nvdec_refused_ = false;
  std::atomic<bool> is_trying_nvdec_ = false;  // Its refusal is logged as an error.
  std::atomic<bool> is_mono_h264_ = false;
  Av<AVCodecContext> codec_;
  Av<AVFrame> frame_ = own(av_frame_alloc());
};

}  // namespace cudagray
