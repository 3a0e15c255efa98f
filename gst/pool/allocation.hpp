// The element's two parts in the allocation query.
#pragma once

#include <gst/gst.h>

#include "caps/caps.hpp"
#include "core/backend.hpp"
#include "pool/memory_report.hpp"

namespace cudagray {

// Where our pools get their memory.
struct PoolSource {
  std::shared_ptr<const Backend> backend;  // For system memory.
  Context context;                         // For CUDAMemory.
  std::shared_ptr<MemoryReport> report;
};

// Answers upstream's query with a pool and with the metas that it may use.
void propose_input_pool(GstQuery* query, const PoolSource& source);

// Puts a configured pool first in downstream's answer: ours, unless downstream needs system memory
// of its own.
void choose_output_pool(GstQuery* query, const PoolSource& source);

// Pools give no reason for a failure, so this says what was asked of one.
std::string pool_failure(const FrameFormat& format);

}  // namespace cudagray
