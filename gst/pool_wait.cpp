#include "pool_wait.hpp"

#include <future>
#include <thread>
#include <utility>

#include "pad.hpp"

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
  const auto* stock = static_cast<GstBufferPoolClass*>(g_type_class_peek(GST_TYPE_BUFFER_POOL));
  return GST_BUFFER_POOL_GET_CLASS(pool)->acquire_buffer == stock->acquire_buffer;
}

// Only set_flushing ends a wait inside a pool, and that would stop the pool's other users. So the
// wait is on a thread that can be left behind. If a frame still comes, that thread gives it back.
Acquired wait_aside(GstBufferPool* pool, bool pool_is_ours, GstPad* src) {
  std::promise<Acquired> promise;
  std::future<Acquired> answer = promise.get_future();
  std::thread waiter([promise = std::move(promise),
                      held = Ref<GstBufferPool>(GST_BUFFER_POOL(gst_object_ref(pool)))]() mutable {
    promise.set_value(acquire(held.get(), GST_BUFFER_POOL_ACQUIRE_FLAG_NONE));
  });
  while (answer.wait_for(kBetweenLooks) == std::future_status::timeout) {
    if (!is_flushing(src)) {
      continue;
    }
    if (pool_is_ours) {
      gst_buffer_pool_set_flushing(pool, TRUE);
      waiter.join();
      gst_buffer_pool_set_flushing(pool, FALSE);
    } else {
      waiter.detach();
    }
    return {GST_FLOW_FLUSHING, nullptr};
  }
  waiter.join();
  return answer.get();
}

Acquired take_frame(GstBufferPool* pool, bool pool_is_ours, GstPad* src) {
  if (honors_dont_wait(pool)) {
    Acquired at_once = acquire(pool, GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT);
    if (at_once.flow != GST_FLOW_EOS) {  // That stands for an empty pool here.
      return at_once;
    }
  }
  return wait_aside(pool, pool_is_ours, src);
}

}  // namespace

Acquired wait_for_frame(GstBufferPool* pool, bool pool_is_ours, GstPad* src) {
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
