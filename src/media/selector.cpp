#include "media/selector.hpp"

#include <cmath>

namespace cudagray {
namespace {

// The index grows in stages, so that the first frames do not wait for the end of a long file.
constexpr std::int64_t kPacketsAtFirst = 2048;
constexpr std::int64_t kGrowth = 8;

constexpr std::int64_t kFarthestReordering = 16;

// For a video that is made of them.
Timing thinned(Timing timing, const Selection& selection) {
  const double least = selection.fps > 0 ? 1 / selection.fps : 0;
  const double factor = std::max(least / timing.duration, 1.0) * double(selection.step);
  if (factor > 1 && std::isfinite(factor)) {
    timing.duration *= factor;
    timing.frame_rate = 1 / timing.duration;
  }
  return timing;
}

double time_of(const Timing& timing) {
  if (!timing.timestamp) {
    throw Failure("its frames have no times to select them by");
  }
  return *timing.timestamp + timing.tolerance();
}

}  // namespace

Selection checked(const Selection& selection) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) {
      throw std::invalid_argument(rule);
    }
  };
  require(selection.start >= 0 && std::isfinite(selection.start), "start must be 0 s or later");
  require(selection.end >= selection.start, "end must not be before start");
  require(selection.fps >= 0 && std::isfinite(selection.fps), "fps must be a positive number");
  require(selection.step >= 1, "step must be 1 or more");
  return selection;
}

bool Sampler::advance(const Timing& timing) {
  if (timing.timestamp && timing.frame_rate > 0) {
    const double period = 1 / timing.frame_rate;
    const double first_missing = std::exchange(time_, *timing.timestamp) + period;
    has_gap_ |= time_ - first_missing > period / 2 && first_missing < selection_.end &&
                time_ > selection_.start;
  }
  return !std::isfinite(selection_.end) || time_of(timing) < selection_.end;
}

// Frames are lost in the order in which they are stored, and shown at most so far from there.
std::int64_t Sampler::margin() const { return has_gap_ ? kFarthestReordering : 0; }

bool Sampler::takes(const Timing& timing) {
  if ((selection_.start > 0 && time_of(timing) < selection_.start) ||
      (selection_.keyframes && !timing.is_key)) {
    return false;
  }
  if (selection_.fps > 0) {
    const double ticks = (time_of(timing) - selection_.start) * selection_.fps;
    if (ticks < next_tick_) {
      return false;
    }
    next_tick_ = std::floor(ticks) + 1;
  }
  return candidates_++ % selection_.step == 0;
}

Selector::Selector(std::unique_ptr<Medium> medium, Reading& reading)
    : medium_(std::move(medium)),
      reading_(reading),
      selection_(reading.options.selection),
      sampler_(selection_),
      effort_{.most = Index::Basis::kPackets, .packets = kPacketsAtFirst} {
  if (!selection_.skips_frames()) {
    play();
  }
}

std::optional<DecodedFrame> Selector::next() {
  std::optional<DecodedFrame> frame;
  for (bool is_done = false; !is_done;) {
    try {
      frame = source_ ? play_next() : seek_next();
      is_done = true;
    } catch (const WrongIndex&) {
      play();
    }
  }
  if (!frame) {
    reach_ = std::max(reach_, sampled_ < INT64_MAX ? sampled_ + sampler_.margin() : sampled_);
    return std::nullopt;
  }
  reach_ = frame->index + 1;
  last_time_ = frame->timing.timestamp.value_or(0);
  frame->timing = thinned(frame->timing, selection_);
  if (!share_skipped_) {
    share_skipped_ = selection_.start > 0 ? share_of_medium().value_or(0) : 0;
  }
  return frame;
}

std::optional<DecodedFrame> Selector::seek_next() {
  while (!source_ && (found_ < wanted_.size() || !has_ended_)) {
    if (found_ == wanted_.size()) {
      plan_more();
      continue;
    }
    const std::int64_t number = wanted_[found_++];
    auto [frame, damage] = seeker_->next();
    if (damage) {
      reading_.diagnostics.note_damage(number, *damage);
    }
    if (frame) {
      first_ = first_ ? first_ : seeker_->first();
      frame->index = number;
      frame->timing = index_.timing_of(number);
      return frame;
    }
  }
  return source_ ? play_next() : std::nullopt;
}

void Selector::plan_more() {
  seeker_.reset();
  std::optional<Index> index = medium_->index(effort_);
  effort_.packets *= kGrowth;
  if (!index || index->frames.empty()) {
    play();
    return;
  }
  index_ = std::move(*index);
  wanted_.clear();
  found_ = 0;
  for (; sampled_ < index_.size() && sampler_.advance(index_.timing_of(sampled_)); ++sampled_) {
    if (sampler_.takes(index_.timing_of(sampled_))) {
      wanted_.push_back(sampled_);
    }
  }
  has_ended_ = sampled_ < index_.size() || index_.summary.is_whole;
  const std::int64_t begin =
      index_.frame_at(selection_.start).value_or(index_.size()) - sampler_.margin();
  if (has_ended_ && sampled_ == index_.size()) {
    sampled_ = INT64_MAX;
  }
  // Frames may be lost that no wanted one needs.
  if (has_ended_ && !index_.damage.empty() && index_.summary.last_damaged >= begin) {
    const Index::Summary& summary = index_.summary;
    reading_.diagnostics.note_damage(
        summary.first_damaged >= begin ? summary.first_damaged : summary.last_damaged,
        index_.damage);
  }
  if (!wanted_.empty()) {
    seeker_ = medium_->seek(index_);
    seeker_->request(wanted_, false);
  }
}

// From the beginning, without the frames that were given.
void Selector::play() {
  seeker_.reset();
  source_.reset();
  sampler_ = Sampler(selection_);
  sampled_ = 0;
  has_ended_ = false;
  source_ = medium_->play();
}

std::optional<DecodedFrame> Selector::play_next() {
  while (!has_ended_) {
    std::optional<DecodedFrame> frame = source_->next();
    if (!frame && sampled_ == 0) {
      throw Failure(reading_.diagnostics.damage_or(kHoldsNoFrame));
    }
    has_ended_ = !frame || !sampler_.advance(frame->timing);
    if (!frame) {
      sampled_ = INT64_MAX;
    } else if (!has_ended_) {
      first_ = first_ ? first_ : frame->without_pixels();
      frame->index = sampled_++;
      if (sampler_.takes(frame->timing) && frame->index >= reach_) {
        return frame;
      }
      reading_.watchdog.reset();
      reading_.watchdog.check();
    }
  }
  return std::nullopt;
}

std::optional<double> Selector::share_of_medium() const {
  return source_ ? source_->share_done() : seeker_ ? seeker_->share_done() : std::nullopt;
}

std::optional<double> Selector::share_done() const {
  std::optional<double> share = share_of_medium();
  if (const double skipped = share_skipped_.value_or(0); share && skipped < 1) {
    share = std::max(*share - skipped, 0.0) / (1 - skipped);
  }
  if (std::isfinite(selection_.end)) {
    const double of_range = (last_time_ - selection_.start) / (selection_.end - selection_.start);
    share = std::max(share.value_or(0), of_range);
  }
  return share;
}

}  // namespace cudagray
