#include "media/video/video_source.hpp"

#include "media/video/decoder.hpp"
#include "media/video/frame_adapter.hpp"
#include "media/video/timeline.hpp"

namespace cudagray {
namespace {

Decoder::Delay delay_for(const Demuxer& demuxer, const ReadOptions& options) {
  if (!demuxer.may_be_endless()) {
    return Decoder::Delay::kAny;
  }
  // A pipe may come from a file or from a camera.
  return demuxer.is_live() || options.latest ? Decoder::Delay::kNone : Decoder::Delay::kShort;
}

// One run: packets in their order go through one decoder, and its every frame is kept.
class VideoSource final : public Source {
 public:
  VideoSource(const Input& input, std::unique_ptr<ByteStream> bytes, const AVInputFormat& format,
              Reading& reading)
      : demuxer_(input, std::move(bytes), format, reading),
        decoder_(demuxer_.track(), delay_for(demuxer_, reading.options), reading),
        timeline_(demuxer_.track(), demuxer_.is_live()),
        adapter_(&demuxer_.track()) {}

  std::optional<DecodedFrame> next() override {
    for (;; feed()) {
      if (AVFrame* frame = decoder_.receive()) {
        DecodedFrame view = adapter_.view_of(*frame, decoder_.coded_format_at(frame->pts));
        view.timing = timeline_.timing_of(*frame, decoder_.coded_rate());
        return view;
      }
      if (failure_) {
        std::rethrow_exception(failure_);
      }
      if (has_ended_) {
        return std::nullopt;
      }
    }
  }

  [[nodiscard]] bool is_live() const override { return demuxer_.is_live(); }
  [[nodiscard]] bool may_be_endless() const override { return demuxer_.may_be_endless(); }
  [[nodiscard]] std::optional<double> share_done() const override { return demuxer_.share_done(); }

 private:
  // The frames that the decoder holds come before the input's failure.
  void feed() {
    std::optional<Packet> packet;
    try {
      packet = demuxer_.next();
    } catch (const Failure&) {
      failure_ = std::current_exception();
    }
    if (packet) {
      timeline_.take(*packet->data);
    }
    has_ended_ = !packet;
    decoder_.send(packet);
  }

  Demuxer demuxer_;  // First, as a camera's packets point into its memory.
  Decoder decoder_;
  Timeline timeline_;
  FrameAdapter adapter_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Source> open_video(const Input& input, std::unique_ptr<ByteStream> bytes,
                                   const AVInputFormat& format, Reading& reading) {
  return std::make_unique<VideoSource>(input, std::move(bytes), format, reading);
}

}  // namespace cudagray
