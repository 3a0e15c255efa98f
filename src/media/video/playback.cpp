#include "media/video/playback.hpp"

#include <cmath>

namespace cudagray {

constexpr std::chrono::milliseconds kSlowRead(15);

Playback::Playback(std::unique_ptr<Demuxer> demuxer, ParallelDecoder::Use use, Reading& reading,
                   Diagnostics& diagnostics, std::function<void(const AVPacket&)> on_packet)
    : demuxer_(std::move(demuxer)),
      decoder_(demuxer_->track(), use, reading,
               [&diagnostics](const Decoder::Flaw& flaw) {
                 diagnostics.note_damage(flaw.frame, loss_at(flaw.frame, false, flaw.cause));
               }),
      timeline_(demuxer_->track(), demuxer_->is_live()),
      options_(reading.options),
      diagnostics_(diagnostics),
      on_packet_(std::move(on_packet)) {}

std::optional<DecodedFrame> Playback::next() {
  for (;; feed()) {
    if (const std::optional<Picture> picture = decoder_.receive()) {
      DecodedFrame view = decoder_.view();
      view.timing = timeline_.timing_of(*picture, decoder_.coded_rate());
      packet_ = picture->pts >= 0 ? picture->pts : packet_;
      time_ = view.timing.timestamp.value_or(0);
      ++frames_;
      decoder_.expect(packets_wanted());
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
  const Clock::time_point asked = Clock::now();
  try {
    packet = demuxer_->next();
  } catch (const Failure&) {
    failure_ = std::current_exception();
  }
  // While it waits for a server, it gives no frames, so it would fall behind one that keeps time.
  if (demuxer_->input().kind == Input::Kind::kUrl && Clock::now() - asked > kSlowRead) {
    decoder_.hold_back(std::chrono::seconds(1));
  }
  if (packet && on_packet_) {
    on_packet_(*packet->data);
  }
  if (packet) {
    timeline_.take(*packet->data);
  }
  has_ended_ = !packet;
  if (packet) {
    sent_ = packet->frame + 1;
    decoder_.expect(packets_wanted());
    decoder_.send(*packet);
  } else {
    decoder_.end();
  }
}

// About so many more will be wanted. Only the earliest damage is kept, so none is read past damage
// that the frames have not come to.
std::int64_t Playback::packets_wanted() const {
  if (has_ended_ ||
      (diagnostics_.damage_within(INT64_MAX) && !diagnostics_.damage_within(frames_))) {
    return 0;
  }
  const auto sent = double(sent_);
  const double share = demuxer_->share_done().value_or(0);
  const double in_file = share > 0 ? std::max(sent / share - sent, 1.0) : sent;
  const double selected =
      time_ > 0 ? options_.selection.end / time_ * double(frames_ - 1) : INFINITY;
  return std::int64_t(std::clamp<double>(
      std::min({in_file, selected - sent, double(options_.most_frames) - sent}), 0, INT32_MAX));
}

}  // namespace cudagray
