#include "cuda/fence.hpp"

#include "cuda/call.hpp"

namespace cudagray {

constexpr int kContextEventsSince = 12050;

Fence::Fence(const Context& context)
    : context_(context),
      event_(make_event(context, cudaEventDisableTiming | cudaEventBlockingSync)) {}

void Fence::place() {
  const ContextScope scope(context_);
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
  if (driver < kContextEventsSince) {
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    return;
  }
  static auto* const record_all =
      driver_function<cudaError_t(void*, cudaEvent_t)>("cuCtxRecordEvent", kContextEventsSince);
  check(record_all(ContextScope::current(), event_.get()), "cuCtxRecordEvent");
}

void Fence::wait() const {
  const ContextScope scope(context_);
  check(cudaEventSynchronize(event_.get()), "cudaEventSynchronize");
}

}  // namespace cudagray
