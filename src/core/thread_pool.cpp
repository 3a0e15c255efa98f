// These threads are our own because GLib's do not survive a fork: in the child, a GThreadPool hands
// its work to the parent's idle threads, and waits for them for ever.
#include "core/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace cudagray {

// More would be faster, but take more CPU time in all, and the rest of the pipeline's cores.
constexpr unsigned kMostAutomaticThreads = 4;
constexpr std::size_t kBytesWorthAThread = 400'000;
constexpr std::chrono::milliseconds kLongestIdle(500);

// Rises in a forked child. Asking for the process's ID would cost each frame a system call.
static int count_forks() {
  static int forks = 0;
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

// What the helpers share with the caller. Each holds a reference, so none has to be joined.
struct ThreadPool::Crew {
  void help() {
    std::unique_lock lock(mutex);
    const auto has_news = [&] { return wanted > 0 || dismissed; };
    while (called.wait_for(lock, kLongestIdle, has_news) && !dismissed) {
      --wanted;
      ++inside;
      lock.unlock();
      job(data);
      if (--inside == 0) {
        inside.notify_one();
      }
      lock.lock();
    }
    --threads;
  }

  // After a fork. The threads are gone, and one may have taken the lock along.
  [[nodiscard]] bool is_inherited() const { return forks != count_forks(); }

  const int forks = count_forks();
  std::mutex mutex;
  std::condition_variable called;
  Job job = nullptr;
  void* data = nullptr;
  int wanted = 0;  // Places in the job that are still open.
  int threads = 0;
  bool dismissed = false;
  std::atomic<int> inside = 0;  // Falls without the lock, so that `finish` seldom has to sleep.
};

ThreadPool::ThreadPool(ThreadLimit limit) : limit_(limit), crew_(std::make_shared<Crew>()) {}

ThreadPool::~ThreadPool() {
  if (!crew_->is_inherited()) {
    const std::lock_guard lock(crew_->mutex);
    crew_->dismissed = true;
    crew_->called.notify_all();
  }
}

int ThreadPool::threads_for(std::size_t bytes) const {
  const auto automatic = std::clamp<std::size_t>(bytes / kBytesWorthAThread, 1,
                                                 std::min(limit_.cores, kMostAutomaticThreads));
  return static_cast<int>(limit_.n_threads != 0 ? limit_.n_threads : automatic);
}

void ThreadPool::start(int helpers, Job job, void* data) noexcept {
  if (crew_->is_inherited()) {
    crew_ = std::make_shared<Crew>();
  }
  try {
    const std::lock_guard lock(crew_->mutex);
    crew_->job = job;
    crew_->data = data;
    crew_->wanted = helpers;
    for (; crew_->threads < helpers; ++crew_->threads) {
      std::thread thread(&Crew::help, crew_);
      pthread_setname_np(thread.native_handle(), "pool-cudagray");
      thread.detach();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The caller works with the helpers that there are.
  }
  for (int helper = 0; helper < helpers; ++helper) {
    crew_->called.notify_one();
  }
}

void ThreadPool::finish() noexcept {
  {
    const std::lock_guard lock(crew_->mutex);
    crew_->wanted = 0;
  }
  while (const int inside = crew_->inside) {
    crew_->inside.wait(inside);
  }
}

}  // namespace cudagray
