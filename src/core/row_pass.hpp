#pragma once

#include <array>
#include <atomic>
#include <functional>

#include "core/image.hpp"
#include "core/thread_pool.hpp"

namespace cudagray {

// One pass over some rows, shared among threads. They take chunks from the top down, so the first
// rows can be used while the last are still in work, and a slow thread holds up one chunk at most.
class RowPass {
 public:
  // Must not throw. Pass a std::cref, which std::function holds without allocating. Each thread of
  // the pass has a number below `threads_for`'s answer.
  using Work = std::function<void(RowRange, int thread)>;

  // How many threads share such a pass at most, the caller's included.
  static int threads_for(const ParallelTask& task, int rows, std::size_t row_bytes);

  // The helpers start at once.
  RowPass(ParallelTask& task, RowRange rows, std::size_t row_bytes, Work work);
  // Abandons the chunks that no thread has taken, and waits for the others.
  ~RowPass();

  // Joins in until every row above `end` is done.
  void finish_to(int end);

 private:
  static constexpr int kMaxChunks = 256;

  bool do_next_chunk(int thread);
  static int chunk_rows_for(int rows, std::size_t row_bytes);

  ParallelTask& task_;
  Work work_;
  RowRange rows_;
  int chunk_rows_;
  int chunks_;
  int chunks_seen_done_ = 0;
  std::atomic<int> helpers_ = 0;
  std::atomic<int> next_chunk_ = 0;
  std::array<std::atomic<int>, kMaxChunks> done_{};
};

}  // namespace cudagray
