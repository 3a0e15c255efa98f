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

// A wait leaves the GPU idle for a moment, so it is put off until so much has been dropped.
constexpr std::size_t kFramesToAFence = 256;
constexpr std::size_t kBytesToAFence = 64 << 20;

class CudaFrames final : public GpuFrames {
 public:
  explicit CudaFrames(int device_id) : context_{device_id}, fence_(context_) {}

  Frame copied(const Frame& frame, Location to, void* stream) override {
    collect();
    const PlaneShape shape = frame.plane.shape;
    const bool to_host = to == Location::kHost;
    Frame copy{.plane = {nullptr, static_cast<std::ptrdiff_t>(shape.row_bytes()), shape},
               .device_id = to_host ? std::nullopt : std::optional(context_.device_id),
               .timing = frame.timing,
               .owner = to_host ? std::make_unique<std::uint8_t[]>(shape.bytes())
                                : take_block(shape.bytes()),
               .is_float = frame.is_float};
    copy.plane.data = static_cast<std::uint8_t*>(copy.owner.get());
    const ContextScope scope(context_);
    auto* const queue = static_cast<cudaStream_t>(stream);
    queue_copy(frame.plane, copy.plane,
               to_host           ? cudaMemcpyDeviceToHost
               : frame.device_id ? cudaMemcpyDeviceToDevice
                                 : cudaMemcpyHostToDevice,
               queue);
    check(cudaStreamSynchronize(queue), "cudaStreamSynchronize");
    return to_host ? copy : lend(copy, 1);
  }

  Frame lend(Frame frame, std::size_t count) override {
    const std::size_t bytes =
        count * std::max(frame.plane.shape.bytes(), kBytesToAFence / kFramesToAFence);
    frame.owner = {nullptr, [this, alive = shared_from_this(), owner = frame.owner,
                             bytes](void*) mutable { take_back(std::move(owner), bytes); }};
    return frame;
  }

  void collect() override { release(kBytesToAFence); }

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
  void take_back(std::shared_ptr<void> owner, std::size_t bytes) {
    {
      const std::lock_guard lock(lists_mutex_);
      dropped_.push_back(std::move(owner));
      dropped_bytes_ += bytes;
    }
    if (closed_) {
      release_all();
    }
  }

  void release(std::size_t least_bytes) {
    const std::lock_guard one_at_a_time(fence_mutex_);
    std::unique_lock lock(lists_mutex_);
    const auto count = std::ssize(dropped_);
    const std::size_t bytes = dropped_bytes_;
    lock.unlock();
    if (bytes < least_bytes) {
      return;
    }
    fence_.wait();
    lock.lock();
    const Owners released(dropped_.begin(), dropped_.begin() + count);
    dropped_.erase(dropped_.begin(), dropped_.begin() + count);
    dropped_bytes_ -= bytes;
    lock.unlock();
  }

  void release_all() noexcept try { release(1); } catch (const std::exception&) {
    return;  // The GPU may be using the frames, so they are kept.
  }

  Context context_;
  std::atomic<bool> closed_ = false;

  std::mutex fence_mutex_;  // Taken first.
  Fence fence_;
  FramePool copies_;

  std::mutex lists_mutex_;
  Owners dropped_;
  std::size_t dropped_bytes_ = 0;  // A small frame counts for more than it has.
};

}  // namespace

std::shared_ptr<GpuFrames> GpuFrames::open(int device_id) try {
  return std::make_shared<CudaFrames>(device_id);
} catch (const std::runtime_error&) {
  open_gpu({device_id});  // It is slower, but names a missing driver or GPU.
  throw;
}

}  // namespace cudagray
