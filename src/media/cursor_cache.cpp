#include "media/cursor_cache.hpp"

#include <pthread.h>

#include <list>

namespace cudagray::cursor_cache {
namespace {

// One in the midst of a loop saves a group's decoding at each call, and any other only its opening.
constexpr int kMostInLoops = 16;
constexpr int kMostOthers = 4;

struct Idle {
  const void* owner;
  std::unique_ptr<Cursor> cursor;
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
  idle->push_front({owner, std::move(cursor)});
  int room = is_in_loop ? kMostInLoops : kMostOthers;
  const auto extra = std::ranges::find_if(
      *idle, [&](const Idle& one) { return one.cursor->reads_ahead == is_in_loop && room-- == 0; });
  if (extra != idle->end()) {
    closing.splice(closing.end(), *idle, extra);
  }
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
