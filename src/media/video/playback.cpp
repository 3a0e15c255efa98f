#include "media/video/playback.hpp"

namespace cudagray {

Playback::Playback(std::unique_ptr<Demuxer> demuxer, Decoder::Use use, Reading& reading,
                   Diagnostics& diagnostics, std::function<void(const AVPacket&)> on_packet)
    : demuxer_(std::move(demuxer)),
      decoder_(demuxer_->track(), use, reading,
               [&diagnostics](const Decoder::Flaw& flaw) {
                 diagnostics.note_damage(flaw.frame, loss_at(flaw.frame, false, flaw.cause));
               }),
      timeline_(demuxer_->track(), demuxer_->is_live()),
      adapter_(&demuxer_->track()),
      on_packet_(std::move(on_packet)) {}

std::optional<DecodedFrame> Playback::next() {
  for (;; feed()) {
    if (AVFrame* frame = decoder_.receive()) {
      DecodedFrame view = adapter_.view_of(*frame, decoder_.coded_format_at(frame->pts));
      view.timing = timeline_.timing_of(*frame, decoder_.coded_rate());
      packet_ = frame->pts >= 0 ? frame->pts : packet_;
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

// The frames that the decoder holds come before the input's failure.
void Playback::feed() {
  std::optional<Packet> packet;
  try {
    packet = demuxer_->next();
  } catch (const Failure&) {
    failure_ = std::current_exception();
  }
  if (packet && on_packet_) {
    on_packet_(*packet->data);
  }
  if (packet) {
    timeline_.take(*packet->data);
  }
  has_ended_ = !packet;
  decoder_.send(packet);
}

}  // namespace cudagray
