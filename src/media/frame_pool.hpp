#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace cudagray {

// Blocks of one size. A block that is dropped comes back, or is freed if the pool has gone.
class FramePool {
 public:
  using Block = std::shared_ptr<void>;

  // `allocate` is called only if no block is spare.
  Block take(const std::function<Block()>& allocate) {
    Block block = spares_->take();
    block = block ? block : allocate();
    return {block.get(), [block, pool = std::weak_ptr(spares_)](void*) mutable {
              if (const std::shared_ptr<Spares> spares = pool.lock()) {
                const std::lock_guard lock(spares->mutex);
                spares->blocks.push_back(std::move(block));
              }
            }};
  }

 private:
  struct Spares {
    Block take() {
      const std::lock_guard lock(mutex);
      Block block;
      if (!blocks.empty()) {
        block = std::move(blocks.back());
        blocks.pop_back();
      }
      return block;
    }

    std::mutex mutex;
    std::vector<Block> blocks;
  };

  std::shared_ptr<Spares> spares_ = std::make_shared<Spares>();
};

}  // namespace cudagray
