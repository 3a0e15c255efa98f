// The sources that a process keeps open between requests for frames.
#pragma once

#include "media/gray_converter.hpp"
#include "media/input.hpp"
#include "media/medium.hpp"

namespace cudagray {

// An open source, for one thread at a time.
struct Cursor {
  explicit Cursor(ReadOptions options) : reading{std::move(options)} {}

  Input input;
  Reading reading;
  std::shared_ptr<const Index> index;
  std::unique_ptr<GrayConverter> converter;
  std::unique_ptr<Medium> medium;
  std::unique_ptr<Seeker> seeker;
  std::int64_t last_frame = INT64_MAX;
  bool reads_ahead = false;
};

// A forked child begins with none.
namespace cursor_cache {

// To be held for a moment only. No fork happens while it is.
std::unique_lock<std::mutex> lock();

// The owner's that is nearest before `frame`, or any other of its own, or null.
std::unique_ptr<Cursor> take(const void* owner, std::int64_t frame);
// It closes another, if there are too many.
void put(const void* owner, std::unique_ptr<Cursor> cursor);
void close_all(const void* owner);

}  // namespace cursor_cache
}  // namespace cudagray
