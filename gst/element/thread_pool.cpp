// These threads are our own because GLib's do not survive a fork: in the child, a GThreadPool hands
// its work to the parent's idle threads, and waits for them for ever.
#include "element/thread_pool.hpp"

#include <glib.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace cudagray {
namespace {

constexpr unsigned kMostAutomaticThreads = 4;
constexpr std::size_t kBytesWorthAThread = 400'000;
constexpr std::chrono::milliseconds kLongestIdle(500);

// What the helpers share with the caller. Each holds a reference, so none has to be joined.
struct Crew {
  const pid_t process = getpid();
  std::mutex mutex;
  std::condition_variable called;
  Workers::Job job = nullptr;
  void* data = nullptr;
  int wanted = 0;  // Places in the job that are still open.
  int threads = 0;
  bool dismissed = false;
  std::atomic<int> inside = 0;  // Falls without the lock, so that `finish` seldom has to sleep.
};

void help(const std::shared_ptr<Crew>& crew) {
  std::unique_lock lock(crew->mutex);
  const auto has_news = [&] { return crew->wanted > 0 || crew->dismissed; };
  while (crew->called.wait_for(lock, kLongestIdle, has_news) && !crew->dismissed) {
    --crew->wanted;
    ++crew->inside;
    lock.unlock();
    crew->job(crew->data);
    if (--crew->inside == 0) {
      crew->inside.notify_one();
    }
    lock.lock();
  }
  --crew->threads;
}

class ThreadPool final : public Workers {
 public:
  explicit ThreadPool(unsigned n_threads)
      : automatic_(n_threads == 0),
        most_(static_cast<int>(automatic_ ? std::min(g_get_num_processors(), kMostAutomaticThreads)
                                          : n_threads)) {}

  ~ThreadPool() override {
    if (!is_inherited()) {
      const std::lock_guard lock(crew_->mutex);
      crew_->dismissed = true;
      crew_->called.notify_all();
    }
  }

  int threads_for(std::size_t bytes) const override {
    return automatic_
               ? static_cast<int>(std::clamp<std::size_t>(bytes / kBytesWorthAThread, 1, most_))
               : most_;
  }

  void start(int helpers, Job job, void* data) noexcept override {
    if (is_inherited()) {
      crew_ = std::make_shared<Crew>();
    }
    {
      const std::lock_guard lock(crew_->mutex);
      crew_->job = job;
      crew_->data = data;
      crew_->wanted = helpers;
      hire(helpers);
    }
    for (int helper = 0; helper < helpers; ++helper) {
      crew_->called.notify_one();
    }
  }

  void finish() noexcept override {
    {
      const std::lock_guard lock(crew_->mutex);
      crew_->wanted = 0;
    }
    while (const int inside = crew_->inside) {
      crew_->inside.wait(inside);
    }
  }

 private:
  // After a fork. The crew's threads are gone, and one may have taken its lock along.
  [[nodiscard]] bool is_inherited() const { return crew_->process != getpid(); }

  void hire(int helpers) noexcept {
    try {
      for (; crew_->threads < helpers; ++crew_->threads) {
        std::thread thread(help, crew_);
        pthread_setname_np(thread.native_handle(), "pool-cudagray");
        thread.detach();
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The caller works with the helpers that there are.
    }
  }

  bool automatic_;
  int most_;
  std::shared_ptr<Crew> crew_ = std::make_shared<Crew>();
};

}  // namespace

std::unique_ptr<Workers> make_thread_pool(unsigned n_threads) {
  return std::make_unique<ThreadPool>(n_threads);
}

}  // namespace cudagray
