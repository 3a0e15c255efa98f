// Takes this folder's place in a build without GStreamer's CUDA library.
#include "interop/interop.hpp"

namespace cudagray {

bool built_with_cuda_memory() { return false; }
bool can_load_cuda_library() { return false; }
Context find_context(GstElement*, int device_id) { return {device_id}; }
Context announce_context(GstElement*, const Context& primary) { return primary; }
bool answer_context_query(GstElement*, GstQuery*, const Context&) { return false; }
std::optional<Context> foreign_context_of(GstBuffer*, const Context&) { return std::nullopt; }
const GstVideoInfo* cuda_layout_of(GstBuffer*) { return nullptr; }
bool map_on_device(GstBuffer*, GstMapInfo*, GstMapFlags) { return false; }
void wait_for_pending_work(GstBuffer*, FrameConverter&) {}
Ref<GstBufferPool> make_device_input_pool(const Context&, const PixelFormat&) { return nullptr; }
Ref<GstBufferPool> make_device_output_pool(const Context&, GstBufferPool*) { return nullptr; }

}  // namespace cudagray
