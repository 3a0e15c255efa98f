#include "pool/allocation.hpp"

#include "interop/interop.hpp"
#include "util/format_error.hpp"

namespace cudagray {
namespace {

// What an allocation query asks for.
struct Request {
  GstCaps* caps = nullptr;
  FrameFormat frame{};
  bool wants_pool = false;
  bool video_meta = false;
  Ref<GstBufferPool> pool;
  Ref<GstBufferPool> cuda_pool;
  guint size = 0;
  guint min_buffers = 0;
  guint max_buffers = 0;
  Ref<GstAllocator> allocator;
  GstAllocationParams params{};
};

// By name, so that a build without GStreamer's CUDA library knows its types too.
bool is_a(gpointer object, const char* type_name) {
  return object != nullptr && g_type_is_a(G_OBJECT_TYPE(object), g_type_from_name(type_name));
}

Request request_of(GstQuery* query) {
  Request request;
  gboolean wants_pool = FALSE;
  gst_query_parse_allocation(query, &request.caps, &wants_pool);
  request.wants_pool = wants_pool != FALSE;
  request.video_meta = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  if (gst_query_get_n_allocation_pools(query) > 0) {
    GstBufferPool* pool = nullptr;
    gst_query_parse_nth_allocation_pool(query, 0, &pool, &request.size, &request.min_buffers,
                                        &request.max_buffers);
    request.pool.reset(pool);
  }
  if (gst_query_get_n_allocation_params(query) > 0) {
    GstAllocator* allocator = nullptr;
    gst_query_parse_nth_allocation_param(query, 0, &allocator, &request.params);
    request.allocator.reset(allocator);
  }
  // A stock CUDA pool aborts on GRAY8 in 1.22, and its allocator serves no other pool.
  if (is_a(request.pool.get(), "GstCudaBufferPool")) {
    request.cuda_pool = std::move(request.pool);
    request.size = 0;
  }
  if (is_a(request.allocator.get(), "GstCudaAllocator")) {
    request.allocator.reset();
  }
  request.frame = format_of(request.caps);
  request.size = std::max<guint>(request.size, request.frame.info.size);
  return request;
}

// Most filters offer a stock pool of pageable memory as a courtesy. Ours serves them as well.
bool is_courtesy_pool(GstBufferPool* pool) {
  const GType type = G_OBJECT_TYPE(pool);
  const Ref<GstStructure> config(gst_buffer_pool_get_config(pool));
  GstAllocator* allocator = nullptr;
  GstAllocationParams params{};
  gst_buffer_pool_config_get_allocator(config.get(), &allocator, &params);
  return (type == GST_TYPE_BUFFER_POOL || type == GST_TYPE_VIDEO_BUFFER_POOL) &&
         is_default_allocator(allocator) &&
         !gst_buffer_pool_config_has_option(config.get(), GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
}

bool configure(GstBufferPool* pool, const Request& request) {
  GstStructure* config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, request.caps, request.size, request.min_buffers,
                                    request.max_buffers);
  GstAllocator* allocator = request.allocator.get();
  if (allocator == nullptr) {
    gst_buffer_pool_config_get_allocator(config, &allocator, nullptr);
  }
  gst_buffer_pool_config_set_allocator(config, allocator, &request.params);
  if (request.video_meta) {
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  }
  return gst_buffer_pool_set_config(pool, config);
}

// Downstream's pool may refuse a configuration and offer an amended one.
bool accept_amendment(GstBufferPool* pool, const Request& request) {
  Ref<GstStructure> amended(gst_buffer_pool_get_config(pool));
  return gst_buffer_pool_config_validate_params(amended.get(), request.caps, request.size,
                                                request.min_buffers, request.max_buffers) &&
         gst_buffer_pool_set_config(pool, amended.release());
}

Ref<GstBufferPool> configured(Ref<GstBufferPool> pool, Request& request) {
  if (!configure(pool.get(), request)) {
    throw std::runtime_error(pool_failure(request.frame));
  }
  // A device pool's frames are larger, by their pitch.
  const Ref<GstStructure> config(gst_buffer_pool_get_config(pool.get()));
  gst_buffer_pool_config_get_params(config.get(), nullptr, &request.size, nullptr, nullptr);
  return pool;
}

// Never downstream's, which would be a stock CUDA pool or built on one.
Ref<GstBufferPool> device_output_pool(Request& request, const PoolSource& source) {
  // Two frames, because sinks keep the last one while the next is converted.
  request.min_buffers = std::max(request.min_buffers, request.max_buffers == 1 ? 1U : 2U);
  Ref<GstBufferPool> pool =
      configured(make_device_output_pool(source.context, request.cuda_pool.get()), request);
  // Allocates now, at negotiation, and not at the first frame.
  if (!gst_buffer_pool_set_active(pool.get(), TRUE)) {
    throw std::runtime_error(pool_failure(request.frame));
  }
  return pool;
}

Ref<GstBufferPool> host_output_pool(Request& request, const PoolSource& source) {
  Ref<GstBufferPool> pool = std::move(request.pool);
  const bool usable = pool && !is_courtesy_pool(pool.get()) &&
                      (configure(pool.get(), request) || accept_amendment(pool.get(), request));
  return usable ? std::move(pool) : configured(make_host_pool(source), request);
}

}  // namespace

// The allocator is not proposed by itself: a source without a pool would pin memory for every
// frame, which costs more than it saves.
void propose_input_pool(GstQuery* query, const PoolSource& source, guint held_downstream) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  Request request = request_of(query);
  // Elements between a videocrop and this one pass the offer on, though most ignore the crop. So it
  // is made only where videocrop has no other way.
  if (!request.frame.on_host()) {
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, nullptr);
  }
  Ref<GstBufferPool> pool;
  if (request.wants_pool) {
    pool = configured(request.frame.on_host()
                          ? make_host_pool(source)
                          : make_device_input_pool(source.context, *request.frame.format),
                      request);
    source.report->watch_input_pool(pool.get(), pool_failure(request.frame));
  }
  gst_query_add_allocation_pool(query, pool.get(), request.size, held_downstream, 0);
}

Downstream choose_output_pool(GstQuery* query, const PoolSource& source) {
  Request request = request_of(query);
  const bool on_host = request.frame.on_host();
  const guint held = request.min_buffers;
  Ref<GstBufferPool> pool =
      on_host ? host_output_pool(request, source) : device_output_pool(request, source);
  if (gst_query_get_n_allocation_pools(query) == 0) {
    gst_query_add_allocation_pool(query, nullptr, 0, 0, 0);
  }
  gst_query_set_nth_allocation_pool(query, 0, pool.get(), request.size, request.min_buffers,
                                    request.max_buffers);
  const bool needs_its_own_memory =
      on_host && (!is_host_pool(pool.get()) || !is_default_allocator(request.allocator.get()));
  return {std::move(pool), needs_its_own_memory, request.video_meta || !on_host, held};
}

std::string pool_failure(const FrameFormat& format) {
  return text_of("the buffer pool cannot provide a frame of ", format.info.size, " bytes in ",
                 format.on_host() ? "system" : "device", " memory");
}

}  // namespace cudagray
