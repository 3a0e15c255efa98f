#pragma once

#include <cstddef>

namespace cudagray {

// Threads that help the caller with one job at a time.
class Workers {
 public:
  using Job = void (*)(void* data) noexcept;

  virtual ~Workers() = default;

  // How many threads should share a frame of this size, the caller's included.
  [[nodiscard]] virtual int threads_for(std::size_t bytes) const = 0;

  // Returns at once. Helpers may come late or never, so the caller must be able to work alone.
  virtual void start(int helpers, Job job, void* data) noexcept = 0;

  // Withdraws the job, and waits for the helpers that are inside it.
  virtual void finish() noexcept = 0;
};

}  // namespace cudagray
