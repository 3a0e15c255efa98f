// The pools of CUDAMemory.
#include "caps/frame_format.hpp"
#include "cuda/resources.hpp"
#include "interop/library.hpp"
#include "pool/memory_report.hpp"
#include "util/debug.hpp"

// GStreamer's own, subclassed only so that a failure to allocate reaches the bus.
using GstCudaGrayStockPool = GstCudaBufferPool;
using GstCudaGrayStockPoolClass = GstCudaBufferPoolClass;
G_DEFINE_TYPE(GstCudaGrayStockPool, gst_cuda_gray_stock_pool, GST_TYPE_CUDA_BUFFER_POOL)

// For output, which it zeroes and allocates ahead, and for formats that GStreamer's CUDA allocator
// does not know, and on 1.22 aborts on. For those it allocates RGBA rows of at least as many bytes,
// and names the real format in a GstVideoMeta.
struct GstCudaGrayDevicePool {
  GstBufferPool parent;
  GstCudaContext* context;
  GstMiniObject* stream;  // A GstCudaStream, from 1.24 on, or null.
  GstVideoInfo info;
  GstVideoInfo allocated;
};
using GstCudaGrayDevicePoolClass = GstBufferPoolClass;
G_DEFINE_TYPE(GstCudaGrayDevicePool, gst_cuda_gray_device_pool, GST_TYPE_BUFFER_POOL)

namespace cudagray {
namespace {

GstCudaGrayDevicePool* self_of(gpointer object) {
  return static_cast<GstCudaGrayDevicePool*>(object);
}

GstBufferPoolClass* parent_class() {
  return static_cast<GstBufferPoolClass*>(gst_cuda_gray_device_pool_parent_class);
}

GstMemory* allocate_rows(const GstCudaGrayDevicePool& self) {
  const Ref<GstAllocator> allocator(gst_allocator_find(GST_CUDA_MEMORY_TYPE_NAME));
#if GST_CHECK_VERSION(1, 24, 0)
  return gst_cuda_allocator_alloc(GST_CUDA_ALLOCATOR(allocator.get()), self.context,
                                  GST_CUDA_STREAM(self.stream), &self.allocated);
#else
  return gst_cuda_allocator_alloc(GST_CUDA_ALLOCATOR(allocator.get()), self.context,
                                  &self.allocated);
#endif
}

// The kernel never writes the row padding, which would keep what the device last held there.
bool zero(const GstCudaGrayDevicePool& self, GstMemory* memory) noexcept {
  GstMapInfo map;
  if (!gst_memory_map(memory, &map, static_cast<GstMapFlags>(GST_MAP_WRITE | GST_MAP_CUDA))) {
    return false;
  }
  bool zeroed = false;
  try {
    zero_device_memory(shared_context(self.context), map.data, map.size);
    zeroed = true;
  } catch (const std::exception& error) {
    GST_ERROR_OBJECT(&self, "cannot clear a new frame: %s", error.what());
  }
  gst_memory_unmap(memory, &map);
  return zeroed;
}

const gchar** get_options(GstBufferPool* /*pool*/) {
  static const gchar* options[] = {GST_BUFFER_POOL_OPTION_VIDEO_META, nullptr};
  return options;
}

gboolean set_config(GstBufferPool* pool, GstStructure* config) {
  GstCudaGrayDevicePool& self = *self_of(pool);
  GstCaps* caps = nullptr;
  guint min_buffers = 0;
  guint max_buffers = 0;
  gst_buffer_pool_config_get_params(config, &caps, nullptr, &min_buffers, &max_buffers);
  if (!describes_a_frame(caps)) {
    return FALSE;
  }
  const FrameFormat frame = format_of(caps);
  self.info = self.allocated = frame.info;
  if (device_pool_for(*frame.format) != DevicePool::kStock) {
    gst_video_info_set_format(&self.allocated, GST_VIDEO_FORMAT_RGBA,
                              divide_up(frame.shape().row_bytes(), 4), frame.height);
  } else if (!GST_CHECK_VERSION(1, 26, 0) && GST_VIDEO_INFO_N_PLANES(&self.info) == 3) {
    // At an odd height, these versions begin the last plane in mid-row, and download part of it.
    self.allocated.height = GST_ROUND_UP_2(self.allocated.height);
  }
  // A pool discards buffers of any size but the configured one, and only the driver knows the
  // pitch.
  const Ref<GstMemory> trial(allocate_rows(self));
  if (!trial) {
    return FALSE;
  }
  gst_buffer_pool_config_set_params(config, caps, trial->size, min_buffers, max_buffers);
  return parent_class()->set_config(pool, config);
}

GstFlowReturn alloc_buffer(GstBufferPool* pool, GstBuffer** buffer,
                           GstBufferPoolAcquireParams* /*params*/) {
  const GstCudaGrayDevicePool& self = *self_of(pool);
  Ref<GstMemory> memory(allocate_rows(self));
  if (!memory || !zero(self, memory.get())) {
    return reported(pool, GST_FLOW_ERROR);
  }
  GstVideoInfo& rows = GST_CUDA_MEMORY_CAST(memory.get())->info;
  *buffer = gst_buffer_new();
  gst_buffer_append_memory(*buffer, memory.release());
  gst_buffer_add_video_meta_full(
      *buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&self.info), self.info.width,
      self.info.height, GST_VIDEO_INFO_N_PLANES(&self.info), rows.offset, rows.stride);
  return GST_FLOW_OK;
}

// When the device fills up midway, the base class leaks the frames that it has already got.
gboolean start(GstBufferPool* pool) {
  const gboolean started = parent_class()->start(pool);
  if (!started) {
    parent_class()->stop(pool);
  }
  return started;
}

void finalize(GObject* object) {
  gst_clear_mini_object(&self_of(object)->stream);
  gst_clear_object(&self_of(object)->context);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

}  // namespace

Ref<GstBufferPool> make_device_input_pool(const Context& context, const PixelFormat& format) {
  if (device_pool_for(format) != DevicePool::kStock) {
    return make_device_output_pool(context, nullptr);
  }
  Ref<GstBufferPool> pool = new_object<GstBufferPool>(gst_cuda_gray_stock_pool_get_type());
  GST_CUDA_BUFFER_POOL(pool.get())->context =
      GST_CUDA_CONTEXT(gst_object_ref(gst_context_of(context)));
  return pool;
}

// A stock element may let go of a frame that its stream is still reading. If that is the frame's
// stream too, the next map waits for it.
Ref<GstBufferPool> make_device_output_pool(const Context& context,
                                           [[maybe_unused]] GstBufferPool* downstream) {
  Ref<GstBufferPool> pool = new_object<GstBufferPool>(gst_cuda_gray_device_pool_get_type());
  GstCudaGrayDevicePool& self = *self_of(pool.get());
  self.context = GST_CUDA_CONTEXT(gst_object_ref(gst_context_of(context)));
#if GST_CHECK_VERSION(1, 24, 0)
  if (GST_IS_CUDA_BUFFER_POOL(downstream) &&
      GST_CUDA_BUFFER_POOL(downstream)->context == self.context) {
    const Ref<GstStructure> config(gst_buffer_pool_get_config(downstream));
    self.stream = GST_MINI_OBJECT(gst_buffer_pool_config_get_cuda_stream(config.get()));
  }
#endif
  return pool;
}

}  // namespace cudagray

static void gst_cuda_gray_stock_pool_class_init(GstCudaGrayStockPoolClass* klass) {
  GST_BUFFER_POOL_CLASS(klass)->alloc_buffer =
      cudagray::alloc_and_report<gst_cuda_gray_stock_pool_parent_class>;
}

static void gst_cuda_gray_stock_pool_init(GstCudaGrayStockPool* /*self*/) {}

static void gst_cuda_gray_device_pool_class_init(GstCudaGrayDevicePoolClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = cudagray::finalize;
  klass->get_options = cudagray::get_options;
  klass->set_config = cudagray::set_config;
  klass->start = cudagray::start;
  klass->alloc_buffer = cudagray::alloc_buffer;
}

static void gst_cuda_gray_device_pool_init(GstCudaGrayDevicePool* /*self*/) {}
