// The element's two parts in the allocation query.
#pragma once

#include "caps/frame_format.hpp"
#include "pool/host_pool.hpp"

namespace cudagray {

// Answers upstream's query with a pool and with the metas that it may use. `held_downstream` is how
// many of its frames may be kept beyond the element.
void propose_input_pool(GstQuery* query, const PoolSource& source, guint held_downstream);

// What came of downstream's answer.
struct Downstream {
  Ref<GstBufferPool> pool;
  bool needs_its_own_memory = false;
  bool takes_video_meta = false;
  guint frames_held = 0;
};

// Puts a configured pool first in that answer: ours, unless downstream needs system memory of its
// own.
Downstream choose_output_pool(GstQuery* query, const PoolSource& source);

// Pools give no reason for a failure, so this says what was asked of one.
std::string pool_failure(const FrameFormat& format);

}  // namespace cudagray
