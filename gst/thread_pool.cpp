#include "thread_pool.hpp"

#include <glib.h>

#include <algorithm>
#include <atomic>

namespace cudagray {
namespace {

constexpr unsigned kMostAutomaticThreads = 4;
constexpr std::size_t kBytesWorthAThread = 400'000;

// GstSharedTaskPool is this same GThreadPool, but can only join a task by waiting for a thread to
// wake and run it, even when the work is already done.
class ThreadPool final : public Workers {
 public:
  explicit ThreadPool(unsigned n_threads)
      : automatic_(n_threads == 0),
        most_(static_cast<int>(automatic_ ? std::min(g_get_num_processors(), kMostAutomaticThreads)
                                          : n_threads)),
        pool_(g_thread_pool_new(help, nullptr, most_ - 1, FALSE, nullptr)) {}

  ~ThreadPool() override { g_thread_pool_free(pool_, TRUE, TRUE); }

  int threads_for(std::size_t bytes) const override {
    return automatic_
               ? static_cast<int>(std::clamp<std::size_t>(bytes / kBytesWorthAThread, 1, most_))
               : most_;
  }

  void start(int helpers, Job job, void* data) noexcept override {
    data_ = data;
    job_ = job;
    // A call that an earlier job left in the queue serves this one.
    for (int called = static_cast<int>(g_thread_pool_unprocessed(pool_)); called < helpers;
         ++called) {
      g_thread_pool_push(pool_, this, nullptr);  // If no thread can start, the caller works alone.
    }
  }

  void finish() noexcept override {
    job_ = nullptr;
    while (const int inside = inside_) {
      inside_.wait(inside);
    }
  }

 private:
  static void help(gpointer pool, gpointer /*unused*/) {
    ThreadPool& self = *static_cast<ThreadPool*>(pool);
    ++self.inside_;  // First, so that `finish` either waits for this thread or hides the job.
    if (const Job job = self.job_) {
      job(self.data_);
    }
    if (--self.inside_ == 0) {
      self.inside_.notify_one();
    }
  }

  bool automatic_;
  int most_;
  std::atomic<Job> job_ = nullptr;
  void* data_ = nullptr;
  std::atomic<int> inside_ = 0;
  GThreadPool* pool_;
};

}  // namespace

std::unique_ptr<Workers> make_thread_pool(unsigned n_threads) {
  return std::make_unique<ThreadPool>(n_threads);
}

}  // namespace cudagray
