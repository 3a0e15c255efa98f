// Where downstream limits the output pool and holds all its frames, the streaming thread waits for
// one. The base class never wakes it, so a seek or a stop would wait for ever too.
#pragma once

#include "util/refs.hpp"

namespace cudagray {

struct Acquired {
  GstFlowReturn flow = GST_FLOW_ERROR;
  Ref<GstBuffer> frame;
};

class PoolWait {
 public:
  // GST_FLOW_FLUSHING means that `src` is flushing, or the pool inactive. May throw.
  Acquired wait_for_frame(GstBufferPool* pool, bool pool_is_ours, GstPad* src);

 private:
  struct Request;

  Acquired take_frame(GstBufferPool* pool, bool pool_is_ours, GstPad* src);

  std::shared_ptr<Request> latest_;
};

}  // namespace cudagray
