// These threads are our own because GLib's do not survive a fork: in the child, a GThreadPool hands
// its work to the parent's idle threads, and waits for them for ever.
#include "core/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/cores.hpp"

namespace cudagray {

constexpr std::size_t kBytesWorthAThread = 400'000;
constexpr std::chrono::milliseconds kLongestIdle(500);

// Guarded by the crew's lock.
struct ThreadPool::Task {
  Job job = nullptr;
  void* data = nullptr;
  int helpers = 0;
  int open_places = 0;
  std::atomic<int> inside = 0;  // Falls without the lock, so that `finish` seldom has to sleep.
};

// Callers that are scheduled alike share one. With a crew for each, a thousand streams would start
// thousands of threads. With one for all, a live stream could be left waiting for a background
// one's.
struct ThreadPool::Crew {
  using Bell = std::shared_ptr<std::condition_variable>;

  static Crew& of_this_thread() {
    struct Crews {
      std::mutex mutex;
      std::list<Crew> all;
    };
    // Never destroyed, as helpers may outlive `main`. A forked child makes its own in the same
    // place: the threads are gone, and one may have taken a lock along.
    static Crews* const crews = new Crews;
    [[maybe_unused]] static const int once =
        pthread_atfork(nullptr, nullptr, [] { std::construct_at(crews); });
    const Scheduling ours = Scheduling::of_this_thread();
    const std::lock_guard lock(crews->mutex);
    const auto found = std::ranges::find(crews->all, ours, &Crew::scheduling);
    return found != crews->all.end() ? *found : crews->all.emplace_back(ours);
  }

  explicit Crew(const Scheduling& callers) : scheduling(callers) {}

  void help(const Bell& bell) {
    std::unique_lock lock(mutex);
    for (bool was_called = true; was_called;) {
      while (!open_tasks.empty()) {
        const std::shared_ptr<Task> task = open_tasks.front();
        if (--task->open_places == 0) {
          open_tasks.erase(open_tasks.begin());
        }
        ++task->inside;
        lock.unlock();
        task->job(task->data);
        if (--task->inside == 0) {
          task->inside.notify_one();
        }
        lock.lock();
      }
      idle.push_back(bell);
      bell->wait_for(lock, kLongestIdle);
      was_called = std::erase(idle, bell) == 0 || !open_tasks.empty();
    }
    --threads;
  }

  // It rings outside the lock, which the helper needs as soon as it wakes.
  bool wake_one() {
    std::unique_lock lock(mutex);
    if (idle.empty()) {
      return false;
    }
    const Bell bell = std::move(idle.back());
    idle.pop_back();
    lock.unlock();
    bell->notify_one();
    return true;
  }

  const Scheduling scheduling;
  std::mutex mutex;
  std::vector<std::shared_ptr<Task>> open_tasks;
  std::vector<Bell> idle;  // The latest is woken first, so that spare ones end.
  int threads = 0;
  int tasks = 0;
  int helpers_wanted = 0;  // By those tasks.
};

ThreadPool::ThreadPool(ThreadLimit limit) : limit_(limit), task_(std::make_shared<Task>()) {}

int ThreadPool::threads_for(std::size_t bytes) const {
  const auto automatic = std::clamp<std::size_t>(bytes / kBytesWorthAThread, 1,
                                                 std::min(limit_.cores, limit_.most_automatic));
  return static_cast<int>(limit_.n_threads != 0 ? limit_.n_threads : automatic);
}

void ThreadPool::start(int helpers, Job job, void* data) noexcept {
  if (helpers == 0) {
    return;
  }
  try {
    crew_ = &Crew::of_this_thread();
    Crew& crew = *crew_;
    const std::lock_guard lock(crew.mutex);
    // Among many streams, a helper would only take a core from another's frame.
    const int share = static_cast<int>(limit_.cores) / ++crew.tasks;
    helpers = limit_.n_threads != 0 ? helpers : std::clamp(share - 1, 0, helpers);
    crew.helpers_wanted += helpers;
    task_->job = job;
    task_->data = data;
    task_->helpers = task_->open_places = helpers;
    if (helpers > 0) {
      crew.open_tasks.push_back(task_);
    }
    for (; crew.threads < crew.helpers_wanted; ++crew.threads) {
      crew.idle.reserve(crew.threads + 1);  // So that no helper has to allocate.
      std::thread thread(&Crew::help, &crew, std::make_shared<std::condition_variable>());
      pthread_setname_np(thread.native_handle(), "pool-cudagray");
      thread.detach();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The caller works with the helpers that there are.
  }
  while (crew_ != nullptr && helpers-- > 0 && crew_->wake_one()) {
  }
}

void ThreadPool::finish() noexcept {
  if (Crew* crew = std::exchange(crew_, nullptr)) {
    const std::lock_guard lock(crew->mutex);
    std::erase(crew->open_tasks, task_);
    crew->helpers_wanted -= task_->helpers;
    --crew->tasks;
  }
  while (const int inside = task_->inside) {
    task_->inside.wait(inside);
  }
}

}  // namespace cudagray
