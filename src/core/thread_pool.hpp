#pragma once

#include <memory>

namespace cudagray {

struct ThreadLimit {
  unsigned n_threads = 0;  // The caller's included. 0 picks a number by the frame's size.
  unsigned cores = 1;
  // More would be faster, but take more CPU time in all, and the rest of the pipeline's cores.
  unsigned most_automatic = 4;
};

// One caller's use of the process's helper threads, for one job at a time. They start when there is
// a job for them, and end when they have been idle for a while.
class ThreadPool {
 public:
  using Job = void (*)(void* data) noexcept;

  explicit ThreadPool(ThreadLimit limit);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // How many threads should share a frame of this size, the caller's included.
  [[nodiscard]] int threads_for(std::size_t bytes) const;

  // Returns at once. Helpers may come late or never, so the caller must be able to work alone. An
  // automatic number is cut to this job's share of the cores, among the process's present jobs.
  void start(int helpers, Job job, void* data) noexcept;

  // Withdraws the job, and waits for the helpers that are inside it.
  void finish() noexcept;

 private:
  struct Crew;
  struct Task;

  ThreadLimit limit_;
  Crew* crew_ = nullptr;        // While it has been asked for help.
  std::shared_ptr<Task> task_;  // A helper that is leaving it may outlast this pool.
};

}  // namespace cudagray
