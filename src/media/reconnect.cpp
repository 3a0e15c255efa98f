#include "media/reconnect.hpp"

#include <iomanip>
#include <thread>

namespace cudagray {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kFirstPause = 250ms;
constexpr Clock::duration kLongestPause = 16s;
constexpr Clock::duration kSoundConnection = 5s;  // One that ends sooner lets the pause grow.

class ReconnectingSource final : public Source {
 public:
  ReconnectingSource(OpenMedium open, Reading& reading)
      : open_(std::move(open)), reading_(reading) {}

  std::optional<DecodedFrame> next() override {
    for (bool has_warned = false;; has_warned = true) {
      std::string cause = "the stream ended";
      try {
        if (std::optional<DecodedFrame> frame = read(); frame || !is_live_) {
          return frame;
        }
      } catch (const Refusal&) {
        throw;
      } catch (const Failure& failure) {
        if (last_ ? !is_live_ : dynamic_cast<const Outage*>(&failure) == nullptr) {
          throw;
        }
        cause = failure.what();
      }
      if (!has_warned) {
        reading_.options.warn(last_ ? text_of("reconnecting at ", std::fixed, std::setprecision(2),
                                              last_->time, " s: ", cause)
                                    : "waiting for it: " + cause);
      }
      if (!pause()) {
        return std::nullopt;
      }
    }
  }

  [[nodiscard]] bool is_live() const override { return is_live_; }
  [[nodiscard]] std::optional<double> share_done() const override {
    return source_ ? source_->share_done() : std::nullopt;
  }

 private:
  struct Moment {
    [[nodiscard]] double time_at(Clock::time_point later) const {
      return time + std::chrono::duration<double>(later - clock).count();
    }

    double time;
    Clock::time_point clock;
  };

  std::optional<DecodedFrame> read() {
    if (!source_) {
      source_ = open_(reading_)->play();
    }
    std::optional<DecodedFrame> frame = source_->next();
    if (!frame) {
      return std::nullopt;
    }
    const Clock::time_point now = Clock::now();
    const double own_time = frame->timing.timestamp.value_or(0);
    if (!connected_) {
      connected_ = now;
      is_live_ = is_live_ || source_->is_live();
      offset_ = last_ ? last_->time_at(now) - own_time : 0;
    }
    last_ = {own_time + offset_, now};
    if (frame->timing.timestamp) {
      frame->timing.timestamp = last_->time;
    }
    return frame;
  }

  // Returns false if the selection ends meanwhile.
  bool pause() {
    source_.reset();
    reading_.diagnostics.take_damage();  // Of a stream that is cut, which the warning covers.
    if (connected_ && last_ && last_->clock - *connected_ >= kSoundConnection) {
      pause_ = kFirstPause;
    }
    connected_.reset();
    for (const Clock::time_point end = Clock::now() + pause_; Clock::now() < end;) {
      std::this_thread::sleep_for(20ms);
      reading_.watchdog.reset();
      reading_.watchdog.check();
      if (last_ && last_->time_at(Clock::now()) >= reading_.options.selection.end) {
        return false;
      }
    }
    pause_ = std::min(2 * pause_, kLongestPause);
    return true;
  }

  OpenMedium open_;
  Reading& reading_;
  std::unique_ptr<Source> source_;
  std::optional<Clock::time_point> connected_;  // When this connection gave its first frame.
  std::optional<Moment> last_;                  // Of the last frame.
  double offset_ = 0;
  bool is_live_ = false;
  Clock::duration pause_ = kFirstPause;
};

class ReconnectingMedium final : public Medium {
 public:
  ReconnectingMedium(OpenMedium open, Reading& reading)
      : open_(std::move(open)), reading_(reading) {}

  std::unique_ptr<Source> play() override {
    return std::make_unique<ReconnectingSource>(open_, reading_);
  }

 private:
  OpenMedium open_;
  Reading& reading_;
};

}  // namespace

std::unique_ptr<Medium> reconnecting(OpenMedium open, Reading& reading) {
  return std::make_unique<ReconnectingMedium>(std::move(open), reading);
}

}  // namespace cudagray
