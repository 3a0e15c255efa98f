#include "native/frame_queue.hpp"

#include <cmath>
#include <thread>

namespace cudagray {

constexpr std::chrono::milliseconds kMoment(50);

void FrameQueue::change(const auto& edit) {
  const std::lock_guard lock(mutex_);
  edit();
  changed_.notify_all();
}

std::shared_ptr<FrameQueue> FrameQueue::start(OpenReader open, ReadOptions options,
                                              std::size_t batch) {
  auto queue = std::make_shared<FrameQueue>();
  queue->batch_ = batch;
  options.warn = [&self = *queue](const std::string& text) {
    self.change([&] { self.warnings_.push_back(text); });
  };
  options.timeout.interrupted = [&stopping = queue->stopping_] { return stopping.load(); };
  std::thread(&FrameQueue::read, queue, std::move(open), std::move(options)).detach();
  return queue;
}

void FrameQueue::read(OpenReader open, const ReadOptions& options) noexcept {
  std::unique_ptr<Reader> reader;
  std::exception_ptr failure;
  try {
    reader = open(options);
    if (options.device_id) {
      change([this, gpu = GpuFrames::open(*options.device_id)] { gpu_ = gpu; });
    }
    while (std::optional<Batch> batch = next_of(*reader)) {
      put({std::move(*batch), nullptr, reader->damage()},
          options.latest && reader->source().may_be_endless());
    }
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  change([&] {
    failure_ = failure;
    ended_ = true;
  });
  reader.reset();
  open = nullptr;  // It holds the input's descriptor.
  change([&] { stopped_ = true; });
}

std::optional<Batch> FrameQueue::next_of(Reader& reader) const {
  if (batch_ > 0) {
    return reader.next(batch_);
  }
  const std::optional<Frame> frame = reader.next();
  return frame ? std::optional(batch_of(*frame)) : std::nullopt;
}

void FrameQueue::put(Item item, bool replaces) {
  std::optional<Item> other(std::move(item));  // An old one is freed outside the lock.
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return replaces || !waiting_ || stopping_; });
  if (stopping_) {
    throw Interrupted();
  }
  waiting_.swap(other);
  changed_.notify_all();
}

std::optional<FrameQueue::Item> FrameQueue::take() {
  std::unique_lock lock(mutex_);
  // First, so that the frame is the newest there is after a wait for the GPU.
  if (const std::shared_ptr<GpuFrames> gpu = gpu_) {
    lock.unlock();
    gpu->collect();
    lock.lock();
  }
  changed_.wait_for(lock, kMoment, [&] { return waiting_ || ended_ || stopping_; });
  if (!waiting_ && ended_ && !stopping_) {
    untold_damage_.reset();  // The Reader has, at its end.
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }
  std::optional<Item> item = std::exchange(waiting_, std::nullopt);
  changed_.notify_all();
  if (item) {
    untold_damage_ = item->damage;
  }
  if (item && gpu_) {
    item->batch.first = gpu_->lend(std::move(item->batch.first), std::max<std::size_t>(batch_, 1));
    item->lender = gpu_.get();
  }
  return item;
}

bool FrameQueue::has_ended() const {
  const std::lock_guard lock(mutex_);
  return stopping_ || (ended_ && !waiting_ && !failure_);
}

std::vector<std::string> FrameQueue::take_warnings() {
  const std::lock_guard lock(mutex_);
  if (stopping_ && untold_damage_ && std::ranges::count(warnings_, *untold_damage_) == 0) {
    warnings_.push_back(*untold_damage_);
  }
  if (stopping_) {
    untold_damage_.reset();
  }
  return std::exchange(warnings_, {});
}

bool FrameQueue::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  const std::optional<Item> unread = std::exchange(waiting_, std::nullopt);
  changed_.notify_all();
  const bool stopped = changed_.wait_for(lock, kMoment, [&] { return stopped_; });
  const std::shared_ptr<GpuFrames> gpu = std::exchange(gpu_, nullptr);
  lock.unlock();
  if (gpu) {
    gpu->close();
  }
  return stopped;
}

}  // namespace cudagray
