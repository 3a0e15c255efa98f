#include "media/cursor_cache.hpp"

#include <pthread.h>

#include <list>

namespace cudagray::cursor_cache {
namespace {

// One in the midst of a loop saves a group's decoding at each call, and any other only its opening.
constexpr std::size_t kMostInLoops = 16;
constexpr std::size_t kMostOthers = 4;
constexpr std::chrono::seconds kLongestTurn(2);

struct Idle {
  const void* owner;
  std::unique_ptr<Cursor> cursor;
  Clock::time_point since;
};

// The newest first. It is never destroyed, as CUDA may be gone at exit, and a child lacks the
// threads of its parent's decoders.
std::list<Idle>* idle = nullptr;
std::mutex mutex;

}  // namespace

std::unique_lock<std::mutex> lock() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                     [] {
                       idle = nullptr;
                       mutex.unlock();
                     });
  std::unique_lock held(mutex);
  idle = idle != nullptr ? idle : new std::list<Idle>;
  return held;
}

std::unique_ptr<Cursor> take(const void* owner, std::int64_t frame) {
  const auto held = lock();
  const auto best = std::ranges::max_element(*idle, {}, [&](const Idle& one) {
    const std::int64_t last = one.cursor->last_frame;
    return std::pair(one.owner == owner, last < frame ? last : -1);
  });
  if (best == idle->end() || best->owner != owner) {
    return nullptr;
  }
  std::unique_ptr<Cursor> cursor = std::move(best->cursor);
  idle->erase(best);
  return cursor;
}

void put(const void* owner, std::unique_ptr<Cursor> cursor) {
  std::list<Idle> closing;  // Once the lock is free.
  const auto held = lock();
  const bool is_in_loop = cursor->reads_ahead;
  std::vector<std::list<Idle>::iterator> alike;
  for (auto one = idle->begin(); one != idle->end(); ++one) {
    if (one->cursor->reads_ahead == is_in_loop) {
      alike.push_back(one);
    }
  }
  // Of too many loops that take turns, the oldest is the next to be needed.
  if (alike.size() == (is_in_loop ? kMostInLoops : kMostOthers)) {
    const bool is_abandoned = !is_in_loop || Clock::now() - alike.back()->since > kLongestTurn;
    closing.splice(closing.end(), *idle, is_abandoned ? alike.back() : alike.front());
  }
  idle->push_front({owner, std::move(cursor), Clock::now()});
}

void close_all(const void* owner) {
  std::list<Idle> closing;
  const auto held = lock();
  for (auto one = idle->begin(); one != idle->end();) {
    if (const auto here = one++; here->owner == owner) {
      closing.splice(closing.end(), *idle, here);
    }
  }
}

}  // namespace cudagray::cursor_cache
