#include "cuda/fence.hpp"

#include "cuda/call.hpp"

namespace cudagray {

Fence::Fence(const Context& context)
    : context_(context),
      event_(make_event(context, cudaEventDisableTiming | cudaEventBlockingSync)),
      token_(make_device_memory(context, 1)) {}

void Fence::wait() {
  const ContextScope scope(context_);
  // cudaFree spins, and holds up other threads' launches. So this first sleeps through the default
  // stream's work, which is usually all there is. That stream is closed while one that it waits for
  // is capturing.
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(cudaStreamLegacy, &capture) == cudaSuccess) {
    record(event_, cudaStreamLegacy);
    check(cudaEventSynchronize(event_.get()), "cudaEventSynchronize");
  } else {
    cudaGetLastError();
  }
  token_ = token_ ? std::move(token_) : make_device_memory(context_, 1);
  check(cudaFree(token_.release()), "cudaFree");
  token_ = make_device_memory(context_, 1);
}

}  // namespace cudagray
