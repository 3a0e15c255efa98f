#pragma once

#include <memory>

namespace cudagray {

struct ThreadLimit {
  unsigned n_threads = 0;  // The caller's included. 0 picks a number by the frame's size.
  unsigned cores = 1;
  // More would be faster, but take more CPU time in all, and the rest of the pipeline's cores.
  unsigned most_automatic = 4;
};

// The process's helper threads. They start when there is a task for them, and end when they have
// been idle for a while.
struct ThreadPool;

// One caller's work on the thread pool, which it may run again and again.
class ParallelTask {
 public:
  using Function = void (*)(void* data) noexcept;

  explicit ParallelTask(ThreadLimit limit);
  ParallelTask(const ParallelTask&) = delete;
  ParallelTask& operator=(const ParallelTask&) = delete;
  ~ParallelTask();

  // How many threads should share a frame of this size, the caller's included.
  [[nodiscard]] int threads_for(std::size_t bytes) const;

  // Starts helpers in this thread's pool, and keeps them for as long as this lives. From then on
  // the task uses that pool, from any thread, and allocates nothing until a fork.
  void keep_helpers(int helpers);

  // Returns at once. Helpers may come late or never, so the caller must be able to work alone. An
  // automatic number is cut to this task's share of the cores, among the process's running tasks.
  void start(int helpers, Function function, void* data) noexcept;

  // Withdraws the task, and waits for the helpers that are inside it.
  void finish() noexcept;

 private:
  friend ThreadPool;
  struct State;

  ThreadLimit limit_;
  ThreadPool* pool_ = nullptr;  // While it has been asked for help.
  ThreadPool* kept_in_ = nullptr;
  int helpers_kept_ = 0;
  unsigned forks_when_kept_ = 0;
  std::shared_ptr<State> state_;  // A helper that is leaving it may outlast this task.
};

}  // namespace cudagray
