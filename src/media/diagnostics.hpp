#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

namespace cudagray {

// Damage that does not end a source. Any thread may add to it.
class Diagnostics {
 public:
  struct Note {
    std::int64_t frame;
    std::string cause;
  };

  // `frame` is the first that may be lost or spoiled. The earliest damage is kept.
  void note_damage(std::int64_t frame, std::string cause) {
    const std::lock_guard lock(mutex_);
    if (!damage_ || frame < damage_->frame) {
      damage_ = {frame, std::move(cause)};
    }
  }

  [[nodiscard]] std::optional<std::string> damage_within(std::int64_t frames) const {
    const std::lock_guard lock(mutex_);
    return damage_ && damage_->frame < frames ? std::optional(damage_->cause) : std::nullopt;
  }

  // For a failure that earlier damage would explain better than `cause` does.
  [[nodiscard]] std::string damage_or(const std::string& cause) const {
    return damage_within(INT64_MAX).value_or(cause);
  }

  // It is then forgotten.
  std::optional<Note> take_damage() {
    const std::lock_guard lock(mutex_);
    return std::exchange(damage_, std::nullopt);
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Note> damage_;
};

}  // namespace cudagray
