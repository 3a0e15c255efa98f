#include "media/video/decoder_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <map>
#include <thread>

#include "media/watchdog.hpp"

namespace cudagray {
namespace {

using decoder_pool::Family;

constexpr std::chrono::seconds kLongestIdle(5);
// With so many idle, a new one takes the place of the oldest.
constexpr int kMostOfOtherKinds = 8;

struct Idle {
  Family family;
  std::string kind;
  std::shared_ptr<void> thing;
  Clock::time_point until;
};

struct State {
  std::list<Idle> idle;  // The first to go is first.
  std::map<int, std::atomic<int>> sources;
  int threads = 0;
  bool has_reaper = false;
  std::condition_variable changed;
};

// It is never destroyed, as CUDA may be gone at exit, and a child lacks the threads of its parent's
// decoders.
State* state = nullptr;
std::mutex mutex;
std::atomic<bool> is_exiting = false;

std::unique_lock<std::mutex> lock();

void stop_threads() {
  std::unique_lock held = lock();
  is_exiting = true;
  state->changed.notify_all();
  state->changed.wait(held, [] { return state->threads == 0; });
}

std::unique_lock<std::mutex> lock() {
  [[maybe_unused]] static const int registered =
      std::atexit(stop_threads) | pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                                                 [] {
                                                   state = nullptr;
                                                   mutex.unlock();
                                                 });
  std::unique_lock held(mutex);
  state = state != nullptr ? state : new State;
  return held;
}

// It lives for as long as anything is idle.
void reap() {
  const decoder_pool::Presence presence;
  std::unique_lock held = lock();
  while (!is_exiting && !state->idle.empty()) {
    if (const Clock::time_point until = state->idle.front().until; Clock::now() < until) {
      state->changed.wait_until(held, until);
      continue;
    }
    std::shared_ptr<void> closing = std::move(state->idle.front().thing);
    state->idle.pop_front();
    held.unlock();
    closing.reset();
    held.lock();
  }
  state->has_reaper = false;
}

// Under the lock.
void expire(std::list<Idle>::iterator one) {
  one->until = {};
  state->idle.splice(state->idle.begin(), state->idle, one);
  state->changed.notify_all();
}

std::atomic<int>& sources_at(int device_id) {
  const auto held = lock();
  return state->sources[device_id];
}

}  // namespace

// The newest, so that those which are not needed grow old.
std::shared_ptr<void> decoder_pool::take(Family family, const std::string& kind) {
  const auto held = lock();
  std::list<Idle>& idle = state->idle;
  const auto found = std::find_if(idle.rbegin(), idle.rend(), [&](const Idle& one) {
    return one.family == family && one.kind == kind;
  });
  if (found == idle.rend()) {
    return nullptr;
  }
  std::shared_ptr<void> thing = std::move(found->thing);
  idle.erase(std::next(found).base());
  return thing;
}

void decoder_pool::make_room(Family family) {
  const auto held = lock();
  const auto is_staying = [&](const Idle& one) {
    return one.family == family && one.until != Clock::time_point();
  };
  if (std::ranges::count_if(state->idle, is_staying) >= kMostOfOtherKinds) {
    expire(std::ranges::find_if(state->idle, is_staying));
  }
}

void decoder_pool::put(Family family, std::string kind, std::shared_ptr<void> idle) noexcept try {
  const auto held = lock();
  if (!state->has_reaper && !is_exiting) {
    std::thread(reap).detach();
    state->has_reaper = true;
  }
  state->idle.push_back({family, std::move(kind), std::move(idle), Clock::now() + kLongestIdle});
} catch (const std::exception&) {
  return;  // It is closed now.
}

void decoder_pool::let_go(const std::string& prefix) {
  const auto held = lock();
  for (auto one = state->idle.begin(); one != state->idle.end();) {
    if (const auto here = one++; here->kind.starts_with(prefix)) {
      expire(here);
    }
  }
}

void decoder_pool::close_all() {
  std::list<Idle> closing;  // Once the lock is free.
  const auto held = lock();
  closing.swap(state->idle);
  state->changed.notify_all();
}

decoder_pool::Presence::Presence() {
  const auto held = lock();
  ++state->threads;
}

decoder_pool::Presence::~Presence() {
  const auto held = lock();
  --state->threads;
  if (cudagray::is_exiting) {
    state->changed.notify_all();
  }
}

bool decoder_pool::Presence::is_exiting() { return cudagray::is_exiting; }

// The handlers run in the reverse of the order in which they were registered.
void decoder_pool::stop_before_cuda() {
  [[maybe_unused]] static const int registered = std::atexit(stop_threads);
}

Claim::Claim(int device_id) : sources_(sources_at(device_id)) {}

int Claim::share_of(int all) const {
  return std::max(all / std::max(sources_ + (uses_ > 0 ? 0 : 1), 1), 1);
}

Claim::Use::Use(Claim& claim) : claim_(claim) {
  if (claim_.uses_++ == 0) {
    ++claim_.sources_;
  }
}

Claim::Use::~Use() {
  if (--claim_.uses_ == 0) {
    --claim_.sources_;
  }
}

}  // namespace cudagray
