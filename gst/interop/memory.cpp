// Whether there can be GstCudaMemory, and buffers of it.
#include "interop/library.hpp"
#include "util/debug.hpp"

namespace cudagray {
namespace {

bool load_library() {
  // The library's interface is unstable: 1.24 changed a signature and the rules for waiting.
  guint major = 0;
  guint minor = 0;
  guint ignored = 0;
  gst_version(&major, &minor, &ignored, &ignored);
  if (minor != GST_VERSION_MINOR) {
    GST_WARNING("no CUDAMemory: built for GStreamer %d.%d, so rebuild for %u.%u", GST_VERSION_MAJOR,
                GST_VERSION_MINOR, major, minor);
    return false;
  }
  if (!gst_cuda_load_library()) {
    return false;
  }
  gst_cuda_memory_init_once();
  return true;
}

// Several memories would be merged into a copy on the host when they are mapped.
GstCudaMemory* cuda_memory_of(GstBuffer* buffer) {
  if (gst_buffer_n_memory(buffer) != 1) {
    return nullptr;
  }
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  // Under another version of the library, the struct may differ.
  return gst_is_cuda_memory(memory) && can_load_cuda_library() ? GST_CUDA_MEMORY_CAST(memory)
                                                               : nullptr;
}

}  // namespace

bool built_with_cuda_memory() { return true; }

bool can_load_cuda_library() {
  static const bool loaded = load_library();
  return loaded;
}

std::optional<Context> foreign_context_of(GstBuffer* buffer, const Context& ours) {
  const GstCudaMemory* memory = cuda_memory_of(buffer);
  // Two GstCudaContexts can wrap one context.
  if (memory == nullptr || gst_cuda_context_get_handle(memory->context) == ours.handle) {
    return std::nullopt;
  }
  return shared_context(memory->context);
}

const GstVideoInfo* cuda_layout_of(GstBuffer* buffer) {
  const GstCudaMemory* memory = cuda_memory_of(buffer);
  return memory != nullptr ? &memory->info : nullptr;
}

bool map_on_device(GstBuffer* buffer, GstMapInfo* map, GstMapFlags access) {
  return gst_buffer_map(buffer, map, static_cast<GstMapFlags>(access | GST_MAP_CUDA)) != FALSE;
}

// Memory that has no stream, as on 1.22, is complete when it is pushed or released.
void wait_for_pending_work([[maybe_unused]] GstBuffer* buffer,
                           [[maybe_unused]] FrameConverter& converter) {
#if GST_CHECK_VERSION(1, 24, 0)
  GstCudaMemory* memory = cuda_memory_of(buffer);
  GstCudaStream* stream = gst_cuda_memory_get_stream(memory);
  if (stream != nullptr && GST_MEMORY_FLAG_IS_SET(memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC)) {
    converter.wait_for(gst_cuda_stream_get_handle(stream));  // GStreamer's wait would spin.
  }
  gst_cuda_memory_sync(memory);  // Clears the flag, or waits for a thread that has just done so.
#endif
}

}  // namespace cudagray
