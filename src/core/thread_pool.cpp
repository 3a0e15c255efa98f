// These threads are our own because GLib's do not survive a fork: in the child, a GThreadPool hands
// its work to the parent's idle threads, and waits for them for ever.
#include "core/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/cores.hpp"
#include "core/spin.hpp"

namespace cudagray {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kBytesWorthAThread = 400'000;
constexpr std::chrono::milliseconds kLongestIdle(500);

// This thread's latest task. If the next follows at once, the thread is converting in a loop.
constinit thread_local struct {
  ThreadPool* pool = nullptr;  // Null if it was not this thread's own.
  Clock::time_point end;
} latest;  // NOLINT(bugprone-throwing-static-initialization): it is constant.

// So that signals go to the application's threads. A fault's cannot wait.
struct SignalsBlocked {
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
      sigdelset(&blocked, fault);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

  sigset_t before;
};

}  // namespace

// Guarded by the pool's lock.
struct ParallelTask::State {
  Function function = nullptr;
  void* data = nullptr;
  int helpers = 0;
  int open_places = 0;
  bool is_in_a_loop = false;    // Its helpers then spin for the next, instead of sleeping.
  std::atomic<int> inside = 0;  // Falls without the lock, so that `finish` seldom has to sleep.
};

// Callers that are scheduled alike share one. With a pool for each, a thousand streams would start
// thousands of threads. With one for all, a live stream could be left waiting for a background
// one's.
struct ThreadPool {
  using Task = std::shared_ptr<ParallelTask::State>;
  using Condition = std::shared_ptr<std::condition_variable>;

  explicit ThreadPool(const Scheduling& callers) : scheduling(callers) {}

  // Spinning helpers all come for the lock at once, and each holds it for a moment.
  std::unique_lock<std::mutex> locked() {
    std::unique_lock lock(mutex, std::defer_lock);
    if (!spin_until([&] { return lock.try_lock(); })) {
      lock.lock();
    }
    return lock;
  }

  void close(const Task& task) {
    std::erase(open_tasks, task);
    has_open_tasks = !open_tasks.empty();
  }

  void help(const Condition& condition) {
    std::unique_lock lock = locked();
    for (bool is_needed = true; is_needed;) {
      while (!open_tasks.empty()) {
        const Task task = open_tasks.front();
        const bool spins = task->is_in_a_loop;
        if (--task->open_places == 0) {
          close(task);
        }
        ++task->inside;
        lock.unlock();
        task->function(task->data);
        if (--task->inside == 0) {
          task->inside.notify_one();
        }
        if (spins) {
          spin_until([&] { return has_open_tasks.load(); });
        }
        lock = locked();
      }
      idle.push_back(condition);
      condition->wait_for(lock, kLongestIdle);
      is_needed = std::erase(idle, condition) == 0 || !open_tasks.empty() ||
                  threads <= std::min<int>(helpers_kept, most_kept);
    }
    --threads;
  }

  // The lists get room too, so that no helper and no task that keeps helpers has to allocate.
  void grow_to(int helpers) {
    open_tasks.reserve(tasks + helpers_kept);
    for (; threads < helpers; ++threads) {
      idle.reserve(threads + 1);
      const SignalsBlocked inherited;
      std::thread thread(&ThreadPool::help, this, std::make_shared<std::condition_variable>());
      pthread_setname_np(thread.native_handle(), "pool-cudagray");
      thread.detach();
    }
  }

  // It notifies outside the lock, which the helper needs as soon as it wakes.
  bool wake_one() {
    std::unique_lock lock = locked();
    if (idle.empty()) {
      return false;
    }
    const Condition condition = std::move(idle.back());
    idle.pop_back();
    lock.unlock();
    condition->notify_one();
    return true;
  }

  const Scheduling scheduling;
  std::atomic<int> helpers_kept = 0;  // Falls without the lock, which a fork can leave held.
  std::atomic<bool> has_open_tasks = false;
  std::mutex mutex;
  std::vector<Task> open_tasks;
  std::vector<Condition> idle;  // The latest is woken first, so that spare ones end.
  int threads = 0;
  int tasks = 0;
  int helpers_wanted = 0;  // By those tasks.
  int most_kept = 0;       // However many tasks keep helpers, the cores need no more.
};

namespace {

struct Pools {
  std::mutex mutex;
  std::list<ThreadPool> all;
};

// Never destroyed, as helpers may outlive `main`. A forked child makes its own in the same place:
// the threads are gone, and one may have taken a lock along. That holds for the lock of a
// function's static too, so these are made when the library is loaded.
Pools* const pools = new Pools;  // NOLINT(bugprone-throwing-static-initialization)
unsigned forks = 0;

void start_afresh() {
  std::construct_at(pools);
  latest = {};
  ++forks;
}
[[maybe_unused]] const int kOnFork = pthread_atfork(nullptr, nullptr, start_afresh);

ThreadPool& pool_of_this_thread() {
  const Scheduling ours = Scheduling::of_this_thread();
  const std::lock_guard lock(pools->mutex);
  const auto found = std::ranges::find(pools->all, ours, &ThreadPool::scheduling);
  return found != pools->all.end() ? *found : pools->all.emplace_back(ours);
}

}  // namespace

ParallelTask::ParallelTask(ThreadLimit limit) : limit_(limit), state_(std::make_shared<State>()) {}

ParallelTask::~ParallelTask() {
  if (kept_in_ != nullptr) {
    kept_in_->helpers_kept -= helpers_kept_;
  }
}

int ParallelTask::threads_for(std::size_t bytes) const {
  const auto automatic = std::clamp<std::size_t>(bytes / kBytesWorthAThread, 1,
                                                 std::min(limit_.cores, limit_.most_automatic));
  return static_cast<int>(limit_.n_threads != 0 ? limit_.n_threads : automatic);
}

void ParallelTask::keep_helpers(int helpers) {
  if (helpers == 0) {
    return;
  }
  ThreadPool& pool = pool_of_this_thread();
  const std::unique_lock lock = pool.locked();
  kept_in_ = &pool;
  forks_when_kept_ = forks;
  pool.helpers_kept += helpers_kept_ = helpers;
  pool.most_kept = std::max({pool.most_kept, helpers, static_cast<int>(limit_.cores) - 1});
  try {
    pool.grow_to(std::min<int>(pool.helpers_kept, pool.most_kept));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The caller works with the helpers that there are.
  }
}

void ParallelTask::start(int helpers, Function function, void* data) noexcept {
  if (helpers == 0) {
    return;
  }
  int sleepers_wanted = 0;
  try {
    // To ask how this thread is scheduled takes four system calls.
    const bool is_in_a_loop = Clock::now() - latest.end < kLongestSpin;
    if (kept_in_ != nullptr && forks_when_kept_ != forks) {
      keep_helpers(helpers_kept_);
    }
    pool_ = kept_in_ != nullptr                      ? kept_in_
            : is_in_a_loop && latest.pool != nullptr ? latest.pool
                                                     : &pool_of_this_thread();
    ThreadPool& pool = *pool_;
    const std::unique_lock lock = pool.locked();
    // Among many streams, a helper would only take a core from another's frame.
    const int share = static_cast<int>(limit_.cores) / ++pool.tasks;
    helpers = limit_.n_threads != 0 ? helpers : std::clamp(share - 1, 0, helpers);
    pool.helpers_wanted += helpers;
    state_->function = function;
    state_->data = data;
    state_->helpers = state_->open_places = helpers;
    state_->is_in_a_loop = is_in_a_loop;
    if (helpers > 0) {
      pool.open_tasks.push_back(state_);
      pool.has_open_tasks = true;
    }
    // Those that are awake look for a task before they sleep.
    const int awake = pool.threads - static_cast<int>(pool.idle.size());
    sleepers_wanted = std::min(helpers, pool.helpers_wanted - awake);
    if (kept_in_ == nullptr) {
      pool.grow_to(pool.helpers_wanted);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The caller works with the helpers that there are.
  }
  while (sleepers_wanted-- > 0 && pool_->wake_one()) {
  }
}

void ParallelTask::finish() noexcept {
  ThreadPool* pool = std::exchange(pool_, nullptr);
  if (pool == nullptr) {
    return;
  }
  {
    const std::unique_lock lock = pool->locked();
    pool->close(state_);
    pool->helpers_wanted -= state_->helpers;
    --pool->tasks;
  }
  spin_until([&] { return state_->inside == 0; });
  while (const int inside = state_->inside) {
    state_->inside.wait(inside);
  }
  latest = {kept_in_ == nullptr ? pool : nullptr, Clock::now()};
}

}  // namespace cudagray
