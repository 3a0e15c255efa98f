#include "pool/wait.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "util/pad.hpp"

namespace cudagray {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks(2);

Acquired acquire(GstBufferPool* pool, GstBufferPoolAcquireFlags flags) {
  GstBufferPoolAcquireParams params{};
  params.flags = flags;
  GstBuffer* frame = nullptr;
  const GstFlowReturn flow = gst_buffer_pool_acquire_buffer(pool, &frame, &params);
  return {flow, Ref<GstBuffer>(flow == GST_FLOW_OK ? frame : nullptr)};
}

// A pool with an acquire_buffer of its own may wait whatever the flags say.
bool honors_dont_wait(GstBufferPool* pool) {
  static const auto* stock =
      static_cast<GstBufferPoolClass*>(g_type_class_peek(GST_TYPE_BUFFER_POOL));
  return GST_BUFFER_POOL_GET_CLASS(pool)->acquire_buffer == stock->acquire_buffer;
}

}  // namespace

// Only set_flushing ends a wait inside a pool, and that would stop the pool's other users. So the
// wait is on a thread that can be left behind. If a frame still comes, that thread gives it back.
struct PoolWait::Request {
  void serve(Ref<GstBufferPool> pool) {
    Acquired acquired = acquire(pool.get(), GST_BUFFER_POOL_ACQUIRE_FLAG_NONE);
    const std::lock_guard lock(mutex);
    if (wanted) {
      answer = std::move(acquired);
    } else {
      acquired.frame.reset();
    }
    pool.reset();
    open_in = nullptr;
    closed.notify_one();
  }

  bool take_up(GstBufferPool* pool) {
    const std::lock_guard lock(mutex);
    wanted = open_in == pool;
    return wanted;
  }

  Acquired await(GstBufferPool* pool, bool pool_is_ours, GstPad* src) {
    std::unique_lock lock(mutex);
    const auto is_closed = [&] { return open_in == nullptr; };
    while (!closed.wait_for(lock, kBetweenLooks, is_closed)) {
      if (!is_flushing(src)) {
        continue;
      }
      if (!pool_is_ours) {
        wanted = false;
        return {GST_FLOW_FLUSHING, nullptr};
      }
      gst_buffer_pool_set_flushing(pool, TRUE);
      closed.wait(lock, is_closed);
      gst_buffer_pool_set_flushing(pool, FALSE);
    }
    return std::move(answer);
  }

  std::mutex mutex;
  std::condition_variable closed;
  GstBufferPool* open_in = nullptr;
  bool wanted = true;
  Acquired answer;
};

Acquired PoolWait::take_frame(GstBufferPool* pool, bool pool_is_ours, GstPad* src) {
  // One thread at a time: before GStreamer 1.26, each further one inside a pool can stall it.
  if (latest_ && latest_->take_up(pool)) {
    return latest_->await(pool, pool_is_ours, src);
  }
  if (honors_dont_wait(pool)) {
    Acquired at_once = acquire(pool, GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT);
    if (at_once.flow != GST_FLOW_EOS) {  // That stands for an empty pool here.
      return at_once;
    }
  }
  auto request = std::make_shared<Request>();
  request->open_in = pool;
  std::thread(&Request::serve, request, Ref<GstBufferPool>(GST_BUFFER_POOL(gst_object_ref(pool))))
      .detach();
  latest_ = std::move(request);
  return latest_->await(pool, pool_is_ours, src);
}

Acquired PoolWait::wait_for_frame(GstBufferPool* pool, bool pool_is_ours, GstPad* src) {
  Acquired acquired = take_frame(pool, pool_is_ours, src);
  // Another user of the pool is seeking.
  while (acquired.flow == GST_FLOW_FLUSHING && !is_flushing(src) &&
         gst_buffer_pool_is_active(pool)) {
    std::this_thread::sleep_for(kBetweenLooks);
    acquired = take_frame(pool, pool_is_ours, src);
  }
  return acquired;
}

}  // namespace cudagray
