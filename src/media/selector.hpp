// Picks the frames that a Reader gives.
#pragma once

#include "media/medium.hpp"

namespace cudagray {

// Throws std::invalid_argument if it has no meaning.
Selection checked(const Selection& selection);

// Says which frames a Selection takes. It must be shown each in turn.
class Sampler {
 public:
  explicit Sampler(const Selection& selection) : selection_(selection) {}

  // Each frame comes here first. False if it is past the end.
  bool advance(const Timing& timing);
  bool takes(const Timing& timing);

  // Damage so many frames outside the selection may have cost it frames.
  [[nodiscard]] std::int64_t margin() const;

 private:
  Selection selection_;
  double next_tick_ = 0;
  std::int64_t candidates_ = 0;
  double time_ = 0;       // Of the last frame.
  bool has_gap_ = false;  // By the stated rate, the selection would have had another frame.
};

// It seeks where the medium has an index without decoding, and otherwise decodes every frame.
class Selector {
 public:
  // `reading` must outlive this.
  Selector(std::unique_ptr<Medium> medium, Reading& reading);

  // As a Source's, with the frame's index. A medium with no frame at all is a Failure.
  std::optional<DecodedFrame> next();

  // Once there has been a frame: the medium's first, without its pixels.
  [[nodiscard]] const std::optional<DecodedFrame>& first() const { return first_; }
  // Damage in so many frames concerns those that were given, or at the end all that were wanted.
  [[nodiscard]] std::int64_t reach() const { return reach_; }

  // As a Source's.
  [[nodiscard]] bool is_live() const { return source_ && source_->is_live(); }
  [[nodiscard]] bool may_be_endless() const { return source_ && source_->may_be_endless(); }
  [[nodiscard]] std::optional<double> share_done() const;

 private:
  std::optional<DecodedFrame> seek_next();
  void plan_more();
  void play();
  std::optional<DecodedFrame> play_next();
  [[nodiscard]] std::optional<double> share_of_medium() const;

  std::unique_ptr<Medium> medium_;
  Reading& reading_;
  const Selection& selection_;
  Sampler sampler_;
  std::int64_t sampled_ = 0;
  bool has_ended_ = false;  // No more frames are to be sampled.

  IndexEffort effort_;
  Index index_;
  std::unique_ptr<Seeker> seeker_;
  std::vector<std::int64_t> wanted_;
  std::size_t found_ = 0;

  std::unique_ptr<Source> source_;  // In the Seeker's place.
  std::optional<DecodedFrame> first_;
  std::int64_t reach_ = 0;
  double last_time_ = 0;
  std::optional<double> share_skipped_;
};

}  // namespace cudagray
