#pragma once

#include "core/device.hpp"
#include "pool/memory_report.hpp"
#include "util/refs.hpp"

namespace cudagray {

// Where our pools get their memory. Neither they nor their buffers depend on the element.
struct PoolSource {
  Context context;  // With a null handle on the CPU backend.
  std::shared_ptr<MemoryReport> report;
};

// An unconfigured video buffer pool of zeroed system memory: pinned on the CUDA backend while the
// host has that to give, and pageable otherwise.
Ref<GstBufferPool> make_host_pool(const PoolSource& source);

bool is_host_pool(GstBufferPool* pool);

// Whether `allocator` is one that asks for nothing but plain system memory.
bool is_default_allocator(const GstAllocator* allocator);

}  // namespace cudagray
