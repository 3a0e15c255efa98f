#include "pool/host_pool.hpp"

#include <gst/video/video.h>

#include <cstring>

#include "util/debug.hpp"

struct GstCudaGrayAllocator {
  GstAllocator parent;
  cudagray::PoolSource source;
};
using GstCudaGrayAllocatorClass = GstAllocatorClass;
G_DEFINE_TYPE(GstCudaGrayAllocator, gst_cuda_gray_allocator, GST_TYPE_ALLOCATOR)

struct GstCudaGrayPool {
  GstVideoBufferPool parent;
  GstAllocator* allocator;
};
using GstCudaGrayPoolClass = GstVideoBufferPoolClass;
G_DEFINE_TYPE(GstCudaGrayPool, gst_cuda_gray_pool, GST_TYPE_VIDEO_BUFFER_POOL)

namespace cudagray {
namespace {

using Block = std::shared_ptr<void>;

PoolSource& source_of(gpointer allocator) {
  return static_cast<GstCudaGrayAllocator*>(allocator)->source;
}

GstAllocator*& allocator_of(gpointer pool) {
  return static_cast<GstCudaGrayPool*>(pool)->allocator;
}

Block allocate_block(GstAllocator* allocator, gsize size) {
  try {
    if (const Context& context = source_of(allocator).context; context.handle != nullptr) {
      return allocate_pinned(context, size);
    }
  } catch (const std::exception& error) {
    GST_WARNING_OBJECT(allocator, "using pageable memory, which is slower: %s", error.what());
    source_of(allocator).report->cannot_pin(error.what());
  }
  return {::operator new(size), [](void* memory) { ::operator delete(memory); }};
}

GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams* params) noexcept {
  try {
    const gsize alignment = (params->align | gst_memory_alignment) + 1;
    const gsize used = params->prefix + size + params->padding;
    gsize room = used + alignment - 1;
    auto* block = new Block(allocate_block(allocator, room));
    void* data = block->get();
    std::align(alignment, used, data, room);
    // Bytes outside the rows may never be written, and would carry old data into files.
    std::memset(data, 0, used);
    return gst_memory_new_wrapped(params->flags, data, used, params->prefix, size, block,
                                  [](gpointer owner) { delete static_cast<Block*>(owner); });
  } catch (const std::exception& error) {
    GST_ERROR_OBJECT(allocator, "cannot allocate %zu bytes: %s", size, error.what());
    return nullptr;
  }
}

// Sources overwrite the allocator of the pool that they are offered, so ours is put back here.
gboolean set_config(GstBufferPool* pool, GstStructure* config) {
  GstAllocator* allocator = nullptr;
  GstAllocationParams params{};
  gst_buffer_pool_config_get_allocator(config, &allocator, &params);
  if (is_default_allocator(allocator)) {
    gst_buffer_pool_config_set_allocator(config, allocator_of(pool), &params);
  }
  return GST_BUFFER_POOL_CLASS(gst_cuda_gray_pool_parent_class)->set_config(pool, config);
}

// GStreamer's meta for Bayer has no planes, and a source that maps the frame as grey trips over it.
GstFlowReturn alloc_buffer(GstBufferPool* pool, GstBuffer** buffer,
                           GstBufferPoolAcquireParams* params) {
  const GstFlowReturn flow =
      alloc_and_report<gst_cuda_gray_pool_parent_class>(pool, buffer, params);
  GstVideoMeta* meta = flow == GST_FLOW_OK ? gst_buffer_get_video_meta(*buffer) : nullptr;
  if (meta != nullptr && meta->format == GST_VIDEO_FORMAT_ENCODED) {
    gst_buffer_remove_meta(*buffer, &meta->meta);
  }
  return flow;
}

}  // namespace

Ref<GstBufferPool> make_host_pool(const PoolSource& source) {
  Ref<GstBufferPool> pool = new_object<GstBufferPool>(gst_cuda_gray_pool_get_type());
  allocator_of(pool.get()) = new_object<GstAllocator>(gst_cuda_gray_allocator_get_type()).release();
  source_of(allocator_of(pool.get())) = source;
  return pool;
}

bool is_host_pool(GstBufferPool* pool) {
  return pool != nullptr && G_OBJECT_TYPE(pool) == gst_cuda_gray_pool_get_type();
}

bool is_default_allocator(const GstAllocator* allocator) {
  return allocator == nullptr ||
         allocator == Ref<GstAllocator>(gst_allocator_find(GST_ALLOCATOR_SYSMEM)).get();
}

}  // namespace cudagray

static void gst_cuda_gray_allocator_class_init(GstCudaGrayAllocatorClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&cudagray::source_of(object));
    G_OBJECT_CLASS(gst_cuda_gray_allocator_parent_class)->finalize(object);
  };
  // No `free`: wrapped memory belongs to the system allocator, which also maps and copies it.
  klass->alloc = cudagray::allocate;
}

static void gst_cuda_gray_allocator_init(GstCudaGrayAllocator* self) {
  std::construct_at(&self->source);
}

static void gst_cuda_gray_pool_class_init(GstCudaGrayPoolClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    gst_clear_object(&cudagray::allocator_of(object));
    G_OBJECT_CLASS(gst_cuda_gray_pool_parent_class)->finalize(object);
  };
  klass->parent_class.set_config = cudagray::set_config;
  klass->parent_class.alloc_buffer = cudagray::alloc_buffer;
}

static void gst_cuda_gray_pool_init(GstCudaGrayPool* /*self*/) {}
