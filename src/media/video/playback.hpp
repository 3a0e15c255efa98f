#pragma once

#include "media/video/parallel_decoder.hpp"
#include "media/video/timeline.hpp"

namespace cudagray {

// The plain loop: packets in their order are decoded, and every frame is kept.
class Playback final : public Source {
 public:
  // `on_packet` sees each before the decoder does. `reading` and `diagnostics` must outlive this.
  Playback(std::unique_ptr<Demuxer> demuxer, ParallelDecoder::Use use, Reading& reading,
           Diagnostics& diagnostics, std::function<void(const AVPacket&)> on_packet = nullptr);

  std::optional<DecodedFrame> next() override;

  [[nodiscard]] bool is_live() const override { return demuxer_->is_live(); }
  [[nodiscard]] bool may_be_endless() const override { return demuxer_->may_be_endless(); }
  [[nodiscard]] std::optional<double> share_done() const override { return demuxer_->share_done(); }

  // The number of the last frame's.
  [[nodiscard]] std::int64_t packet() const { return packet_; }
  [[nodiscard]] double coded_rate() const { return decoder_.coded_rate(); }
  [[nodiscard]] const Demuxer& demuxer() const { return *demuxer_; }

 private:
  void feed();
  [[nodiscard]] std::int64_t packets_wanted() const;

  std::unique_ptr<Demuxer> demuxer_;  // First, as a camera's packets point into its memory.
  ParallelDecoder decoder_;
  Timeline timeline_;
  const ReadOptions& options_;
  Diagnostics& diagnostics_;
  std::function<void(const AVPacket&)> on_packet_;
  std::int64_t packet_ = 0;
  std::int64_t frames_ = 0;
  std::int64_t sent_ = 0;  // Frames.
  double time_ = 0;        // Of the last frame.
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace cudagray
