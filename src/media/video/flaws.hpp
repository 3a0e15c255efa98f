#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace cudagray {

// What has gone wrong since a decoder was last reset, by packet. Any thread may add to it.
class Flaws {
 public:
  static constexpr std::int64_t kPacketsInFlight = 64;  // More than any decoder holds.

  void add(std::optional<std::int64_t> packet, const std::string& cause) {
    const std::lock_guard lock(mutex_);
    if (packet) {
      causes_.try_emplace(*packet, cause);
    } else {
      unplaced_ = cause;
    }
  }

  // An error that names no packet mostly repeats one that does.
  void place(std::int64_t oldest_packet) {
    const std::lock_guard lock(mutex_);
    if (unplaced_ && causes_.lower_bound(oldest_packet - kPacketsInFlight) == causes_.end()) {
      causes_[oldest_packet] = *unplaced_;
    }
    unplaced_.reset();
  }

  // The first from `first` to `last` that `counts`.
  [[nodiscard]] std::optional<std::pair<std::int64_t, std::string>> find(
      std::int64_t first, std::int64_t last,
      const std::function<bool(std::int64_t)>& counts = [](std::int64_t) { return true; }) const {
    const std::lock_guard lock(mutex_);
    for (auto flaw = causes_.lower_bound(first); flaw != causes_.upper_bound(last); ++flaw) {
      if (counts(flaw->first)) {
        return *flaw;
      }
    }
    return std::nullopt;
  }

  void forget(std::int64_t packet) {
    const std::lock_guard lock(mutex_);
    causes_.erase(packet);
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    causes_.clear();
    unplaced_.reset();
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::int64_t, std::string> causes_;
  std::optional<std::string> unplaced_;
};

}  // namespace cudagray
