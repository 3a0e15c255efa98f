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

}  // namespace

bool built_with_cuda_memory() { return true; }

bool can_load_cuda_library() {
  static const bool loaded = load_library();
  return loaded;
}

Context shared_context(GstCudaContext* context) {
  guint device_id = 0;
  g_object_get(context, "cuda-device-id", &device_id, nullptr);
  return {static_cast<int>(device_id), gst_cuda_context_get_handle(context),
          std::shared_ptr<void>(gst_object_ref(context), gst_object_unref)};
}

}  // namespace cudagray
