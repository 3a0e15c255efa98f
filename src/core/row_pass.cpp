#include "core/row_pass.hpp"

#include <algorithm>
#include <utility>

namespace cudagray {
namespace {

// Far more work than taking a chunk is, and short enough for threads to finish together.
constexpr std::size_t kChunkBytes = 256UL << 10;

int chunk_rows_for(std::size_t row_bytes, std::size_t fewest) {
  constexpr int kMultiple = 4;  // The CPU backend takes this many rows abreast.
  return static_cast<int>(round_up(std::max(divide_up(kChunkBytes, row_bytes), fewest), kMultiple));
}

}  // namespace

RowPass::RowPass(ThreadPool& threads, RowRange rows, std::size_t row_bytes, Work work)
    : threads_(threads),
      work_(std::move(work)),
      rows_(rows),
      chunk_rows_(chunk_rows_for(row_bytes, divide_up(rows.count(), kMaxChunks))),
      chunks_(static_cast<int>(divide_up(rows.count(), chunk_rows_))) {
  const auto help = [](void* self) noexcept {
    while (static_cast<RowPass*>(self)->do_next_chunk()) {
    }
  };
  threads_.start(std::min(threads_.threads_for(row_bytes * rows.count()), chunks_) - 1, help, this);
}

RowPass::~RowPass() {
  next_chunk_ = chunks_;
  threads_.finish();
}

void RowPass::finish_to(int end) {
  const auto needed = static_cast<int>(divide_up(end - rows_.begin, chunk_rows_));
  while (chunks_seen_done_ < needed) {
    const std::atomic<int>& done = done_[chunks_seen_done_];
    if (done != 0) {
      ++chunks_seen_done_;
    } else if (!do_next_chunk()) {
      done.wait(0);
    }
  }
}

bool RowPass::do_next_chunk() {
  const int chunk = next_chunk_++;
  if (chunk >= chunks_) {
    return false;
  }
  const int begin = rows_.begin + chunk * chunk_rows_;
  work_({begin, begin + std::min(chunk_rows_, rows_.end - begin)});
  done_[chunk] = 1;
  done_[chunk].notify_one();
  return true;
}

}  // namespace cudagray
