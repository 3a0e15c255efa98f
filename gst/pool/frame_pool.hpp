#pragma once

#include "util/refs.hpp"

namespace cudagray {

// An unconfigured video buffer pool whose memory comes from `allocator`.
Ref<GstBufferPool> make_frame_pool(Ref<GstAllocator> allocator);

bool is_frame_pool(GstBufferPool* pool);

// Whether `allocator` is one that asks for nothing but plain system memory.
bool is_default_allocator(const GstAllocator* allocator);

}  // namespace cudagray
