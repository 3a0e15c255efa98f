#include "media/video/timeline.hpp"

#include <chrono>
#include <utility>

namespace cudagray {
namespace {

constexpr double kUsualRate = 25;
constexpr std::size_t kMostWaiting = 256;    // More than any decoder holds.
constexpr std::size_t kMostAhead = 1 << 21;  // More than is ever read ahead.
constexpr double kStepsOfJitter = 3;
constexpr double kRounding = 1e-9;

double rate_of(const AVStream& track) {
  const AVRational rate = track.avg_frame_rate.num > 0 ? track.avg_frame_rate : track.r_frame_rate;
  return rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 0;
}

double clock_time() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Timeline::Timeline(const AVStream& track, bool is_live)
    : track_(track),
      is_live_(is_live),
      step_(1 / (rate_of(track) > 0 ? rate_of(track) : kUsualRate)) {}

void Timeline::take(AVPacket& packet) {
  ahead_.push_back({packet.pts, packet.dts, packet.duration, packet.flags});
  packet.pts = packet.dts = packets_ + std::ssize(ahead_) - 1;
  if (ahead_.size() > kMostAhead) {
    admit_next();
  }
}

void Timeline::admit_next() {
  const Stamps packet = ahead_.front();
  ahead_.pop_front();
  const std::int64_t number = packets_++;
  // Times that go back are display times, whichever the container calls them.
  const std::int64_t time = stated_time(packet.pts, packet.dts);
  if ((packet.flags & AV_PKT_FLAG_DISCARD) == 0) {
    waiting_[number] = {time, packet.duration, (packet.flags & AV_PKT_FLAG_KEY) != 0};
    decoding_times_.push_back(packet.dts != AV_NOPTS_VALUE ? packet.dts : time);
  }
  if (time != AV_NOPTS_VALUE) {
    has_display_times_ = has_display_times_ ||
                         (packet.dts != AV_NOPTS_VALUE && time != packet.dts) || time < last_time_;
    last_time_ = time;
  }
  if (waiting_.size() > kMostWaiting) {
    drop_oldest();
  }
}

void Timeline::drop_oldest() {
  waiting_.erase(waiting_.begin());
  decoding_times_.pop_front();
}

Timeline::Times Timeline::take_times_of(const Picture& frame) {
  while (!ahead_.empty() && packets_ - kLookAhead <= frame.pts) {
    admit_next();
  }
  const auto found = waiting_.find(frame.pts);
  if (found == waiting_.end()) {
    return {};
  }
  // All that is decoded before an I or P frame is shown before it. So a packet that still waits
  // then gave no frame: it was damaged, or a second field, or came before the first keyframe.
  while (!has_display_times_ && !frame.is_b && waiting_.begin() != found) {
    drop_oldest();
  }
  const Times times{has_display_times_ ? found->second.shown : decoding_times_.front(),
                    found->second.duration, found->second.is_key};
  waiting_.erase(found);
  decoding_times_.pop_front();
  return times;
}

double Timeline::on_our_scale(double given, bool may_be_joint) {
  if (anchor_ && last_) {
    const double time = anchor_->second + (given - anchor_->first);
    if (time > *last_ + kRounding) {
      step_ = time - *last_;
      return time;
    }
    if (!may_be_joint || time > *last_ - kStepsOfJitter * step_) {
      return *last_ + step_ / 2;  // So that the stream's times catch up.
    }
  }
  // They begin, or begin again where files are joined.
  anchor_ = {given, last_ ? *last_ + step_ : 0};
  return anchor_->second;
}

Timing Timeline::timing_of(const Picture& frame, double coded_rate) {
  const double tick = av_q2d(track_.time_base);
  const Times times = take_times_of(frame);
  // When a keyframe is lost, frames from before it can come out behind later ones.
  const bool may_be_joint = frame.pts > newest_;
  newest_ = std::max(newest_, frame.pts);
  if (times.shown != AV_NOPTS_VALUE) {
    last_ = on_our_scale(double(times.shown) * tick, may_be_joint);
  } else if (is_live_ && coded_rate == 0 && last_time_ == AV_NOPTS_VALUE) {
    last_ = on_our_scale(clock_time(), false);
  } else {
    last_ = last_ ? *last_ + step_ : 0;
  }
  if (times.duration > 0) {
    step_ = double(times.duration) * tick;
  } else if (coded_rate > 0) {
    step_ = (1 + frame.repeated_fields / 2.0) / coded_rate;  // It counts fields.
  }
  return {last_, step_,
          times.shown != AV_NOPTS_VALUE && rate_of(track_) > 0 ? rate_of(track_) : coded_rate, tick,
          times.is_key};
}

}  // namespace cudagray
