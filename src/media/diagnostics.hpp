#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cudagray {

// What goes wrong without ending a source. Any thread may add to it.
class Diagnostics {
 public:
  // `frame` is the first that may be lost or spoiled. The earliest damage is kept.
  void note_damage(std::int64_t frame, std::string cause) {
    const std::lock_guard lock(mutex_);
    if (!damage_ || frame < damaged_frame_) {
      damage_ = std::move(cause);
      damaged_frame_ = frame;
    }
  }

  [[nodiscard]] std::optional<std::string> damage_within(std::int64_t frames) const {
    const std::lock_guard lock(mutex_);
    return damaged_frame_ < frames ? damage_ : std::nullopt;
  }

  // For a failure that earlier damage would explain better than `cause` does.
  [[nodiscard]] std::string damage_or(const std::string& cause) const {
    return damage_within(INT64_MAX).value_or(cause);
  }

  void turn_damage_into_warning() {
    const std::lock_guard lock(mutex_);
    if (damage_) {
      warnings_.push_back(std::move(*damage_));
      damage_.reset();
    }
  }

  void warn(std::string text) {
    const std::lock_guard lock(mutex_);
    warnings_.push_back(std::move(text));
  }

  std::vector<std::string> take_warnings() {
    const std::lock_guard lock(mutex_);
    return std::exchange(warnings_, {});
  }

 private:
  mutable std::mutex mutex_;
  std::optional<std::string> damage_;
  std::int64_t damaged_frame_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace cudagray
