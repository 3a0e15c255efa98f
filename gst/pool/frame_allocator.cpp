#include "pool/frame_allocator.hpp"

#include <cstring>
#include <utility>

#include "util/debug.hpp"

struct GstCudaGrayAllocator {
  GstAllocator parent;
  std::shared_ptr<const cudagray::Backend> backend;
  std::shared_ptr<cudagray::MemoryReport> report;
};

struct GstCudaGrayAllocatorClass {
  GstAllocatorClass parent;
};

G_DEFINE_TYPE(GstCudaGrayAllocator, gst_cuda_gray_allocator, GST_TYPE_ALLOCATOR)

namespace cudagray {
namespace {

using Block = std::shared_ptr<void>;

GstCudaGrayAllocator* self_of(gpointer object) {
  return static_cast<GstCudaGrayAllocator*>(object);
}

Block allocate_block(GstAllocator* allocator, gsize size) {
  try {
    if (Block pinned = self_of(allocator)->backend->allocate_pinned(size)) {
      return pinned;
    }
  } catch (const std::exception& error) {
    GST_WARNING_OBJECT(allocator, "using ordinary memory, which is slower: %s", error.what());
    self_of(allocator)->report->cannot_pin(error.what());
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
    GST_ERROR_OBJECT(allocator, "cannot allocate %" G_GSIZE_FORMAT " bytes: %s", size,
                     error.what());
    return nullptr;
  }
}

void finalize(GObject* object) {
  std::destroy_at(&self_of(object)->backend);
  std::destroy_at(&self_of(object)->report);
  G_OBJECT_CLASS(gst_cuda_gray_allocator_parent_class)->finalize(object);
}

}  // namespace

Ref<GstAllocator> make_frame_allocator(std::shared_ptr<const Backend> backend,
                                       std::shared_ptr<MemoryReport> report) {
  gpointer object = gst_object_ref_sink(g_object_new(gst_cuda_gray_allocator_get_type(), nullptr));
  self_of(object)->backend = std::move(backend);
  self_of(object)->report = std::move(report);
  return Ref<GstAllocator>(GST_ALLOCATOR(object));
}

}  // namespace cudagray

static void gst_cuda_gray_allocator_class_init(GstCudaGrayAllocatorClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = cudagray::finalize;
  // No `free`: wrapped memory belongs to the system allocator, which also maps and copies it.
  GST_ALLOCATOR_CLASS(klass)->alloc = cudagray::allocate;
}

static void gst_cuda_gray_allocator_init(GstCudaGrayAllocator* self) {
  std::construct_at(&self->backend);
  std::construct_at(&self->report);
}
