// GStreamer's own CUDA pool, subclassed only so that a failure to allocate reaches the bus.
#include "interop/library.hpp"
#include "pool/memory_report.hpp"

struct GstCudaGrayStockPool {
  GstCudaBufferPool parent;
};

struct GstCudaGrayStockPoolClass {
  GstCudaBufferPoolClass parent;
};

G_DEFINE_TYPE(GstCudaGrayStockPool, gst_cuda_gray_stock_pool, GST_TYPE_CUDA_BUFFER_POOL)

static void gst_cuda_gray_stock_pool_class_init(GstCudaGrayStockPoolClass* klass) {
  GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = [](GstBufferPool* pool, GstBuffer** buffer,
                                                  GstBufferPoolAcquireParams* params) {
    const auto* stock = GST_BUFFER_POOL_CLASS(gst_cuda_gray_stock_pool_parent_class);
    return cudagray::reported(pool, stock->alloc_buffer(pool, buffer, params));
  };
}

static void gst_cuda_gray_stock_pool_init(GstCudaGrayStockPool* /*self*/) {}

cudagray::Ref<GstBufferPool> cudagray::make_stock_pool(const Context& context) {
  gpointer object = gst_object_ref_sink(g_object_new(gst_cuda_gray_stock_pool_get_type(), nullptr));
  GST_CUDA_BUFFER_POOL(object)->context = GST_CUDA_CONTEXT(gst_object_ref(gst_context_of(context)));
  return Ref<GstBufferPool>(GST_BUFFER_POOL(object));
}
