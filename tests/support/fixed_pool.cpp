#include "support/fixed_pool.hpp"

struct FixedPool {
  GstBufferPool parent;
  GstBuffer* model;
  GstBuffer* (*copy)(const GstBuffer*);
};

struct FixedPoolClass {
  GstBufferPoolClass parent;
};

G_DEFINE_TYPE(FixedPool, fixed_pool, GST_TYPE_BUFFER_POOL)

static void fixed_pool_class_init(FixedPoolClass* klass) {
  klass->parent.alloc_buffer = [](GstBufferPool* pool, GstBuffer** buffer,
                                  GstBufferPoolAcquireParams*) {
    const auto* self = reinterpret_cast<FixedPool*>(pool);
    *buffer = self->copy(self->model);
    return GST_FLOW_OK;
  };
  G_OBJECT_CLASS(klass)->finalize = [](GObject* pool) {
    gst_buffer_unref(reinterpret_cast<FixedPool*>(pool)->model);
    G_OBJECT_CLASS(fixed_pool_parent_class)->finalize(pool);
  };
}

static void fixed_pool_init(FixedPool*) {}

static void offer(GstBuffer* model, GstQuery* query, GstBuffer* (*copy)(const GstBuffer*)) {
  const Ref<FixedPool> pool(
      static_cast<FixedPool*>(gst_object_ref_sink(g_object_new(fixed_pool_get_type(), nullptr))));
  pool->model = gst_buffer_ref(model);
  pool->copy = copy;
  gst_query_add_allocation_pool(query, &pool->parent, gst_buffer_get_size(model), 0, 0);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
}

void offer_copies_of(GstBuffer* model, GstQuery* query) {
  offer(model, query, gst_buffer_copy_deep);
}

// A shared GstMemory would be read-only, so the bytes are wrapped anew.
void offer_memory_of(GstBuffer* model, GstQuery* query) {
  offer(model, query, [](const GstBuffer* source) {
    GstBuffer* alias = gst_buffer_copy(source);
    GstMapInfo map;
    gst_buffer_map(alias, &map, GST_MAP_READ);
    GstMemory* bytes =
        gst_memory_new_wrapped({}, map.data, map.size, 0, map.size, nullptr, nullptr);
    gst_buffer_unmap(alias, &map);
    gst_buffer_replace_all_memory(alias, bytes);
    return alias;
  });
}
