#pragma once

#include <memory>

namespace cudagray {

struct ThreadLimit {
  unsigned n_threads = 0;  // The caller's included. 0 picks a number by the frame's size.
  unsigned cores = 1;
};

// Threads that help the caller with one job at a time. They start when there is a job for them,
// and end when they have been idle for a while.
class ThreadPool {
 public:
  using Job = void (*)(void* data) noexcept;

  explicit ThreadPool(ThreadLimit limit);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // How many threads should share a frame of this size, the caller's included.
  [[nodiscard]] int threads_for(std::size_t bytes) const;

  // Returns at once. Helpers may come late or never, so the caller must be able to work alone.
  void start(int helpers, Job job, void* data) noexcept;

  // Withdraws the job, and waits for the helpers that are inside it.
  void finish() noexcept;

 private:
  struct Crew;

  ThreadLimit limit_;
  std::shared_ptr<Crew> crew_;
};

}  // namespace cudagray
