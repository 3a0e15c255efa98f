#include "pool_wait.hpp"

#include "pad.hpp"
#include "refs.hpp"

namespace cudagray {

// A flush does not reach an inactive pool, so one that came before this must be seen here.
GstFlowReturn activate_pool(GstBaseTransform* self) {
  const Ref<GstBufferPool> pool(gst_base_transform_get_buffer_pool(self));
  if (!gst_buffer_pool_set_active(pool.get(), TRUE)) {
    return GST_FLOW_ERROR;
  }
  return is_flushing(self->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

void set_pool_flushing(GstBaseTransform* self, bool flushing) {
  const Ref<GstBufferPool> pool(gst_base_transform_get_buffer_pool(self));
  if (pool && gst_buffer_pool_is_active(pool.get())) {
    gst_buffer_pool_set_flushing(pool.get(), flushing);
  }
}

void end_pool_waits(GstBaseTransform* self) {
  gst_pad_set_active(self->srcpad, FALSE);  // First, for activate_pool to see.
  set_pool_flushing(self, true);
}

}  // namespace cudagray
