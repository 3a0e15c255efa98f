#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace cudagray {

// Blocks of the size last asked for. A block that is dropped comes back, or is freed if its kind
// has gone.
class FramePool {
 public:
  using Block = std::shared_ptr<void>;

  // `allocate` is called only if no block is spare.
  Block take(std::size_t size, const std::function<Block()>& allocate) {
    if (std::exchange(size_, size) != size) {
      spares_ = std::make_shared<Spares>();
    }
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

  std::shared_ptr<Spares> spares_;
  std::size_t size_ = 0;
};

}  // namespace cudagray
