#pragma once

#include "core/backend.hpp"
#include "pool/memory_report.hpp"
#include "util/refs.hpp"

namespace cudagray {

// Allocates zeroed system memory: pinned if the backend wants that and the host has it to give,
// ordinary otherwise. The memory depends on neither the allocator nor an element.
Ref<GstAllocator> make_frame_allocator(std::shared_ptr<const Backend> backend,
                                       std::shared_ptr<MemoryReport> report);

}  // namespace cudagray
