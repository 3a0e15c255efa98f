#pragma once

#include "backend.hpp"
#include "refs.hpp"

namespace cudagray {

// An unconfigured video buffer pool whose memory comes from the backend's frame allocator.
Ref<GstBufferPool> make_frame_pool(std::shared_ptr<const Backend> backend);

bool is_frame_pool(GstBufferPool* pool);

// Whether `allocator` is one that asks for nothing but plain system memory.
bool is_default_allocator(const GstAllocator* allocator);

}  // namespace cudagray
