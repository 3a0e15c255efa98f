// Contexts and memory shared with other CUDA elements, through GStreamer's CUDA library. A build
// without that library has absent.cpp behind this header, and never offers CUDAMemory.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "core/frame_converter.hpp"
#include "util/refs.hpp"

namespace cudagray {

bool built_with_cuda_memory();

// False where CUDAMemory cannot work. Does not start CUDA, so true does not prove a GPU.
bool can_load_cuda_library();

// Whether `context` is a GstCudaContext, which all CUDAMemory needs.
inline bool is_shared(const Context& context) { return context.owner != nullptr; }

// The application's or a neighbour's context on that device, or else the device's primary one.
Context find_context(GstElement* element, int device_id);

// Offers a primary context to the pipeline, and returns it as a shared one if that is possible.
Context announce_context(GstElement* element, const Context& primary);

bool answer_context_query(GstElement* element, GstQuery* query, const Context& context);

// The context of a buffer that holds CUDA memory, unless that is `ours`.
std::optional<Context> foreign_context_of(GstBuffer* buffer, const Context& ours);

// The layout that a buffer's memory was allocated for. Null unless it is one GstCudaMemory.
const GstVideoInfo* cuda_layout_of(GstBuffer* buffer);

// Maps such a buffer for a device pointer.
bool map_on_device(GstBuffer* buffer, GstMapInfo* map, GstMapFlags access);

// Waits for the work on the stream of such a buffer's memory. Map it first, as that may upload.
void wait_for_pending_work(GstBuffer* buffer, FrameConverter& converter);

// Unconfigured pools of GstCudaMemory. The first is for upstream, and can hold `format`. The second
// is for output, and puts it on the stream of the pool that `downstream` offers, if it does.
Ref<GstBufferPool> make_device_input_pool(const Context& context, const PixelFormat& format);
Ref<GstBufferPool> make_device_output_pool(const Context& context, GstBufferPool* downstream);

}  // namespace cudagray
