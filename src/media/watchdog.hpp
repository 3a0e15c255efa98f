#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <utility>

#include "media/errors.hpp"

namespace cudagray {

using Clock = std::chrono::steady_clock;

struct Timeout {
  int seconds = 10;  // For which the input may be silent; 0 is for ever.
  std::function<bool()> interrupted = [] { return false; };
};

// Adds up how long an input has been waited for. Whoever waits asks it many times a second.
class Watchdog {
 public:
  explicit Watchdog(Timeout timeout) : timeout_(std::move(timeout)) {}

  void reset() { waited_ = {}; }
  // The time since the last question was spent on other work.
  void resume() { asked_ = Clock::now(); }

  [[nodiscard]] bool has_expired() {
    // A longer gap was no wait: the process was suspended, or a library was loading.
    const Clock::time_point before = std::exchange(asked_, Clock::now());
    waited_ += std::min<Clock::duration>(asked_ - before, std::chrono::milliseconds(250));
    return timeout_.interrupted() ||
           (timeout_.seconds > 0 && waited_ >= std::chrono::seconds(timeout_.seconds));
  }

  void check() {
    if (!has_expired()) {
      return;
    }
    if (const std::optional<std::string> cause = silence()) {
      throw Outage(*cause);
    }
    throw Interrupted();
  }

  // Once it has expired: what to tell of that, unless it was interrupted.
  [[nodiscard]] std::optional<std::string> silence() const {
    return timeout_.interrupted()
               ? std::nullopt
               : std::optional(text_of("no frame came for ", timeout_.seconds, " s"));
  }

 private:
  Timeout timeout_;
  Clock::time_point asked_ = Clock::now();
  Clock::duration waited_{};
};

}  // namespace cudagray
