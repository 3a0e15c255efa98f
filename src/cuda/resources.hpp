// Owners of CUDA resources. Each frees in its own context, from any thread.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "core/device.hpp"

namespace cudagray {

// Sets this thread's, and returns the one that it had.
cudaStreamCaptureMode exchange_capture_mode(cudaStreamCaptureMode mode) noexcept;

// Makes a context current on this thread, then gives the thread back the one that it had:
// streaming threads are shared with other CUDA elements and with the application. Meanwhile the
// thread may allocate and wait without spoiling a graph that another stream is capturing.
class ContextScope {
 public:
  explicit ContextScope(const Context& context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

  static void* current();

 private:
  void* previous_ = current();
  cudaStreamCaptureMode previous_mode_;
};

struct Release {
  Context context;
  cudaError_t (*function)(void*);

  void operator()(void* resource) const noexcept;
};

using Stream = std::unique_ptr<CUstream_st, Release>;
using Event = std::unique_ptr<CUevent_st, Release>;
using DeviceMemory = std::unique_ptr<void, Release>;

// Of the highest priority, so that a short kernel gets in between the blocks of a model's long one.
Stream make_stream(const Context& context, unsigned flags);
Event make_event(const Context& context, unsigned flags);
DeviceMemory make_device_memory(const Context& context, std::size_t size);

// Returns when the bytes are zero.
void zero_device_memory(const Context& context, void* memory, std::size_t size);

void record(const Event& event, cudaStream_t stream);

}  // namespace cudagray
