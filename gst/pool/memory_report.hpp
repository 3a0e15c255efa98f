// Tells the application, on an element's bus, of memory that could not be had.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <memory>
#include <string>

namespace cudagray {

// One for each start. Pools outlive their element, so this holds it weakly. Any thread may call it.
class MemoryReport : public std::enable_shared_from_this<MemoryReport> {
 public:
  explicit MemoryReport(GstElement* element);
  ~MemoryReport();

  // A warning, the first time.
  void cannot_pin(const char* reason);
  // From now on, an error whenever `pool` cannot allocate. Upstream's own would not name the cause.
  void watch_input_pool(GstBufferPool* pool, const std::string& reason);

 private:
  GWeakRef element_{};
  std::atomic<bool> warned_ = false;
};

// For each pool's alloc_buffer, which returns its `flow` through this.
GstFlowReturn reported(GstBufferPool* pool, GstFlowReturn flow);

// The alloc_buffer of a pool whose parent class does the work.
template <gpointer& kParentClass>
GstFlowReturn alloc_and_report(GstBufferPool* pool, GstBuffer** buffer,
                               GstBufferPoolAcquireParams* params) {
  return reported(pool, GST_BUFFER_POOL_CLASS(kParentClass)->alloc_buffer(pool, buffer, params));
}

}  // namespace cudagray
