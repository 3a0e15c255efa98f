#include "allocation.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <utility>

#include "caps.hpp"
#include "frame_pool.hpp"

namespace cudagray {
namespace {

// What an allocation query asks for.
struct Request {
  GstCaps* caps = nullptr;
  bool wants_pool = false;
  bool video_meta = false;
  Ref<GstBufferPool> pool;
  guint size = 0;
  guint min_buffers = 0;
  guint max_buffers = 0;
  Ref<GstAllocator> allocator;
  GstAllocationParams params{};
};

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
  request.size = std::max<guint>(request.size, video_info_of(request.caps).size);
  return request;
}

// Most filters offer a stock pool of ordinary memory as a courtesy. Ours serves them as well.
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
  if (gst_buffer_pool_set_config(pool, config)) {
    return true;
  }
  // A pool may refuse a configuration and offer an amended one.
  Ref<GstStructure> amended(gst_buffer_pool_get_config(pool));
  return gst_buffer_pool_config_validate_params(amended.get(), request.caps, request.size,
                                                request.min_buffers, request.max_buffers) &&
         gst_buffer_pool_set_config(pool, amended.release());
}

Ref<GstBufferPool> configured_frame_pool(const Request& request,
                                         std::shared_ptr<const Backend> backend) {
  Ref<GstBufferPool> pool = make_frame_pool(std::move(backend));
  if (!configure(pool.get(), request)) {
    throw std::runtime_error("the buffer pool refused its configuration");
  }
  return pool;
}

}  // namespace

// The allocator is not proposed by itself: a source without a pool would pin memory for every
// frame, which costs more than it saves.
void propose_input_pool(GstQuery* query, std::shared_ptr<const Backend> backend) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  const Request request = request_of(query);
  const Ref<GstBufferPool> pool =
      request.wants_pool ? configured_frame_pool(request, std::move(backend)) : nullptr;
  gst_query_add_allocation_pool(query, pool.get(), request.size, 0, 0);
}

void choose_output_pool(GstQuery* query, std::shared_ptr<const Backend> backend) {
  Request request = request_of(query);
  Ref<GstBufferPool> pool = std::move(request.pool);
  if (!pool || is_courtesy_pool(pool.get()) || !configure(pool.get(), request)) {
    pool = configured_frame_pool(request, std::move(backend));
  }
  if (gst_query_get_n_allocation_pools(query) == 0) {
    gst_query_add_allocation_pool(query, nullptr, 0, 0, 0);
  }
  gst_query_set_nth_allocation_pool(query, 0, pool.get(), request.size, request.min_buffers,
                                    request.max_buffers);
}

}  // namespace cudagray
