// GpuFrames, for a build with CUDA.
#include "native/gpu_frames.hpp"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "cuda/call.hpp"
#include "cuda/fence.hpp"
#include "cuda/transfer.hpp"
#include "media/frame_pool.hpp"

namespace cudagray {
namespace {

// A fence is placed for so many dropped frames, and waited for when as many more have been dropped.
constexpr int kFramesToAFence = 8;

class CudaFrames final : public GpuFrames {
 public:
  explicit CudaFrames(int device_id) : context_{device_id}, fence_(context_) {}

  Frame copied(const Frame& frame, Location to, void* stream) override {
    collect(1);
    const PlaneShape shape = frame.plane.shape;
    const bool to_host = to == Location::kHost;
    Frame copy{.plane = {nullptr, static_cast<std::ptrdiff_t>(shape.row_bytes()), shape},
               .device_id = to_host ? std::nullopt : std::optional(context_.device_id),
               .timing = frame.timing,
               .owner = to_host ? std::make_unique<std::uint8_t[]>(shape.bytes())
                                : take_block(shape.bytes())};
    copy.plane.data = static_cast<std::uint8_t*>(copy.owner.get());
    const ContextScope scope(context_);
    auto* const queue = static_cast<cudaStream_t>(stream);
    queue_copy(frame.plane, copy.plane,
               to_host           ? cudaMemcpyDeviceToHost
               : frame.device_id ? cudaMemcpyDeviceToDevice
                                 : cudaMemcpyHostToDevice,
               queue);
    check(cudaStreamSynchronize(queue), "cudaStreamSynchronize");
    return to_host ? copy : lend(copy);
  }

  Frame lend(Frame frame) override {
    frame.owner = {nullptr, [this, alive = shared_from_this(), owner = frame.owner](void*) mutable {
                     take_back(std::move(owner));
                   }};
    return frame;
  }

  void collect(std::size_t batch) override { release(int(divide_up(kFramesToAFence, batch))); }

  void close() override {
    closed_ = true;
    release_all();
    const std::lock_guard lock(fence_mutex_);
    copies_ = {};
  }

 private:
  using Owners = std::vector<std::shared_ptr<void>>;

  std::shared_ptr<void> take_block(std::size_t size) {
    const std::lock_guard lock(fence_mutex_);
    const auto allocate = [&]() -> FramePool::Block { return make_device_memory(context_, size); };
    return closed_ ? allocate() : copies_.take(size, allocate);
  }

  // While the source is open this makes no CUDA call, as it can come within a graph's capture.
  void take_back(std::shared_ptr<void> owner) {
    {
      const std::lock_guard lock(lists_mutex_);
      dropped_.push_back(std::move(owner));
    }
    if (closed_) {
      release_all();
    }
  }

  // Releases the frames behind the fence, and puts those dropped since then behind a new one.
  void release(int least_dropped) {
    const std::lock_guard one_at_a_time(fence_mutex_);
    std::unique_lock lock(lists_mutex_);
    const auto count = std::ssize(dropped_);
    lock.unlock();
    if (count < least_dropped) {
      return;
    }
    fence_.wait();
    fenced_.clear();
    if (count > 0) {
      fence_.place();
      lock.lock();
      fenced_.assign(dropped_.begin(), dropped_.begin() + count);
      dropped_.erase(dropped_.begin(), dropped_.begin() + count);
    }
  }

  void release_all() noexcept try {
    release(0);
    release(0);
  } catch (const std::exception&) {
    return;  // The GPU may be using the frames, so they are kept.
  }

  Context context_;
  std::atomic<bool> closed_ = false;

  std::mutex fence_mutex_;  // Taken first.
  Fence fence_;
  Owners fenced_;
  FramePool copies_;

  std::mutex lists_mutex_;
  Owners dropped_;
};

}  // namespace

std::shared_ptr<GpuFrames> GpuFrames::open(int device_id) {
  return std::make_shared<CudaFrames>(device_id);
}

}  // namespace cudagray
