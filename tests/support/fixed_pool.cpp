#include "support/fixed_pool.hpp"

struct FixedPool {
  GstBufferPool parent;
  GstBuffer* model;
};

struct FixedPoolClass {
  GstBufferPoolClass parent;
};

G_DEFINE_TYPE(FixedPool, fixed_pool, GST_TYPE_BUFFER_POOL)

static void fixed_pool_class_init(FixedPoolClass* klass) {
  klass->parent.alloc_buffer = [](GstBufferPool* pool, GstBuffer** buffer,
                                  GstBufferPoolAcquireParams*) {
    *buffer = gst_buffer_copy_deep(reinterpret_cast<FixedPool*>(pool)->model);
    return GST_FLOW_OK;
  };
  G_OBJECT_CLASS(klass)->finalize = [](GObject* pool) {
    gst_buffer_unref(reinterpret_cast<FixedPool*>(pool)->model);
    G_OBJECT_CLASS(fixed_pool_parent_class)->finalize(pool);
  };
}

static void fixed_pool_init(FixedPool*) {}

void offer_copies_of(GstBuffer* model, GstQuery* query) {
  const Ref<FixedPool> pool(
      static_cast<FixedPool*>(gst_object_ref_sink(g_object_new(fixed_pool_get_type(), nullptr))));
  pool->model = gst_buffer_ref(model);
  gst_query_add_allocation_pool(query, &pool->parent, gst_buffer_get_size(model), 0, 0);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
}
