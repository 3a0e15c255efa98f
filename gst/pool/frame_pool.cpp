#include "pool/frame_pool.hpp"

#include <gst/video/video.h>

#include "pool/memory_report.hpp"

struct GstCudaGrayPool {
  GstVideoBufferPool parent;
  GstAllocator* allocator;
};

struct GstCudaGrayPoolClass {
  GstVideoBufferPoolClass parent;
};

G_DEFINE_TYPE(GstCudaGrayPool, gst_cuda_gray_pool, GST_TYPE_VIDEO_BUFFER_POOL)

namespace cudagray {
namespace {

GstCudaGrayPool* self_of(gpointer object) { return static_cast<GstCudaGrayPool*>(object); }

// Sources overwrite the allocator of the pool that they are offered, so ours is put back here.
gboolean set_config(GstBufferPool* pool, GstStructure* config) {
  GstAllocator* allocator = nullptr;
  GstAllocationParams params{};
  gst_buffer_pool_config_get_allocator(config, &allocator, &params);
  if (is_default_allocator(allocator)) {
    gst_buffer_pool_config_set_allocator(config, self_of(pool)->allocator, &params);
  }
  return GST_BUFFER_POOL_CLASS(gst_cuda_gray_pool_parent_class)->set_config(pool, config);
}

GstFlowReturn alloc_buffer(GstBufferPool* pool, GstBuffer** buffer,
                           GstBufferPoolAcquireParams* params) {
  return reported(
      pool,
      GST_BUFFER_POOL_CLASS(gst_cuda_gray_pool_parent_class)->alloc_buffer(pool, buffer, params));
}

void finalize(GObject* object) {
  gst_clear_object(&self_of(object)->allocator);
  G_OBJECT_CLASS(gst_cuda_gray_pool_parent_class)->finalize(object);
}

}  // namespace

Ref<GstBufferPool> make_frame_pool(Ref<GstAllocator> allocator) {
  gpointer object = gst_object_ref_sink(g_object_new(gst_cuda_gray_pool_get_type(), nullptr));
  self_of(object)->allocator = allocator.release();
  return Ref<GstBufferPool>(GST_BUFFER_POOL(object));
}

bool is_frame_pool(GstBufferPool* pool) {
  return pool != nullptr && G_OBJECT_TYPE(pool) == gst_cuda_gray_pool_get_type();
}

bool is_default_allocator(const GstAllocator* allocator) {
  return allocator == nullptr ||
         allocator == Ref<GstAllocator>(gst_allocator_find(GST_ALLOCATOR_SYSMEM)).get();
}

}  // namespace cudagray

static void gst_cuda_gray_pool_class_init(GstCudaGrayPoolClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = cudagray::finalize;
  GST_BUFFER_POOL_CLASS(klass)->set_config = cudagray::set_config;
  GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = cudagray::alloc_buffer;
}

static void gst_cuda_gray_pool_init(GstCudaGrayPool* /*self*/) {}
