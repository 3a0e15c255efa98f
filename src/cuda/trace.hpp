#pragma once

namespace cudagray {

// An NVTX range in the domain "cudagray", for as long as it lives. Without a profiler it is idle.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  ~TraceRange();
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace cudagray
