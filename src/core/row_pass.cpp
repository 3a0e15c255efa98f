#include "core/row_pass.hpp"

#include <algorithm>
#include <utility>

#include "core/spin.hpp"

namespace cudagray {

int RowPass::chunk_rows_for(int rows, std::size_t row_bytes) {
  // Far more work than taking a chunk is, and short enough for threads to finish together.
  constexpr std::size_t kChunkBytes = 256UL << 10;
  constexpr int kMultiple = 4;  // The CPU backend takes this many rows abreast.
  return static_cast<int>(round_up(
      std::max(divide_up(kChunkBytes, row_bytes), divide_up(rows, kMaxChunks)), kMultiple));
}

int RowPass::threads_for(const ParallelTask& task, int rows, std::size_t row_bytes) {
  return std::min(task.threads_for(row_bytes * rows),
                  static_cast<int>(divide_up(rows, chunk_rows_for(rows, row_bytes))));
}

RowPass::RowPass(ParallelTask& task, RowRange rows, std::size_t row_bytes, Work work)
    : task_(task),
      work_(std::move(work)),
      rows_(rows),
      chunk_rows_(chunk_rows_for(rows.count(), row_bytes)),
      chunks_(static_cast<int>(divide_up(rows.count(), chunk_rows_))) {
  const auto help = [](void* self) noexcept {
    RowPass& pass = *static_cast<RowPass*>(self);
    const int thread = ++pass.helpers_;
    while (pass.do_next_chunk(thread)) {
    }
  };
  task_.start(threads_for(task_, rows.count(), row_bytes) - 1, help, this);
}

RowPass::~RowPass() {
  next_chunk_ = chunks_;
  task_.finish();
}

void RowPass::finish_to(int end) {
  const auto needed = static_cast<int>(divide_up(end - rows_.begin, chunk_rows_));
  while (chunks_seen_done_ < needed) {
    const std::atomic<int>& done = done_[chunks_seen_done_];
    if (done != 0) {
      ++chunks_seen_done_;
    } else if (!do_next_chunk(0) && !spin_until([&] { return done != 0; })) {
      done.wait(0);
    }
  }
}

bool RowPass::do_next_chunk(int thread) {
  const int chunk = next_chunk_++;
  if (chunk >= chunks_) {
    return false;
  }
  const int begin = rows_.begin + chunk * chunk_rows_;
  work_({begin, begin + std::min(chunk_rows_, rows_.end - begin)}, thread);
  done_[chunk] = 1;
  done_[chunk].notify_one();
  return true;
}

}  // namespace cudagray
