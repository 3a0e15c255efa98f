#include "pool_wait.hpp"

#include <algorithm>

#include "pad.hpp"
#include "refs.hpp"

namespace cudagray {

// This polls. A wait inside the pool ends only if the pool is set to flushing, and that would stop
// every other pipeline that downstream has offered it to.
GstFlowReturn wait_for_frame(GstBaseTransform* self, GstBuffer** frame) {
  constexpr gulong kLongestPause = 1000;  // Microseconds.
  const Ref<GstBufferPool> pool(gst_base_transform_get_buffer_pool(self));
  GstBufferPoolAcquireParams params{};
  params.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT;
  for (gulong pause = 20;; pause = std::min(2 * pause, kLongestPause)) {
    // EOS is an empty pool, and FLUSHING may be another user's seek.
    const GstFlowReturn flow = gst_buffer_pool_acquire_buffer(pool.get(), frame, &params);
    if (flow != GST_FLOW_EOS && flow != GST_FLOW_FLUSHING) {
      return flow;
    }
    if (is_flushing(self->srcpad) || !gst_buffer_pool_is_active(pool.get())) {
      return GST_FLOW_FLUSHING;
    }
    g_usleep(pause);
  }
}

}  // namespace cudagray
