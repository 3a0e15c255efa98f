// Takes this directory's place in a build without GStreamer's CUDA library.
#include "interop/interop.hpp"

namespace cudagray {

bool built_with_cuda_memory() { return false; }

bool can_load_cuda_library() { return false; }

Context find_context(GstElement* /*element*/, int device_id) { return {device_id}; }

Context announce_context(GstElement* /*element*/, const Context& primary) { return primary; }

bool answer_context_query(GstElement* /*element*/, GstQuery* /*query*/,
                          const Context& /*context*/) {
  return false;
}

std::optional<Context> foreign_context_of(GstBuffer* /*buffer*/, const Context& /*ours*/) {
  return std::nullopt;
}

const GstVideoInfo* cuda_layout_of(GstBuffer* /*buffer*/) { return nullptr; }

bool map_on_device(GstBuffer* /*buffer*/, GstMapInfo* /*map*/, GstMapFlags /*access*/) {
  return false;
}

Ref<GstBufferPool> make_device_pool(const Context& /*context*/, GstVideoFormat /*format*/) {
  return nullptr;
}

}  // namespace cudagray
