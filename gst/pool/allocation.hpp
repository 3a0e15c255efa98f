// The element's two parts in the allocation query.
#pragma once

#include "caps/frame_format.hpp"
#include "pool/host_pool.hpp"

namespace cudagray {

// Answers upstream's query with a pool and with the metas that it may use.
void propose_input_pool(GstQuery* query, const PoolSource& source);

// Puts a configured pool first in downstream's answer: ours, unless downstream needs system memory
// of its own.
Ref<GstBufferPool> choose_output_pool(GstQuery* query, const PoolSource& source);

// Pools give no reason for a failure, so this says what was asked of one.
std::string pool_failure(const FrameFormat& format);

}  // namespace cudagray
