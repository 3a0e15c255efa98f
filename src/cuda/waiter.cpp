#include "cuda/waiter.hpp"

#include "cuda/call.hpp"

namespace cudagray {

static bool is_ready(cudaError_t status, std::string_view query) {
  if (status != cudaErrorNotReady) {
    check(status, query);
  }
  return status == cudaSuccess;
}

bool has_happened(const Event& event) {
  return is_ready(cudaEventQuery(event.get()), "cudaEventQuery");
}

Waiter::Waiter(const Context& context)
    : wakes_sleeper_(make_event(context, cudaEventDisableTiming | cudaEventBlockingSync)) {}

void Waiter::spin_then_sleep(auto is_done, cudaStream_t stream) const {
  for (bool spins = spins_; spins; spins = Clock::now() < spins_until_) {
    if (is_done()) {
      return;
    }
  }
  record(wakes_sleeper_, stream);
  check(cudaEventSynchronize(wakes_sleeper_.get()), "cudaEventSynchronize");
}

void Waiter::wait(cudaStream_t stream) const {
  spin_then_sleep([&] { return is_ready(cudaStreamQuery(stream), "cudaStreamQuery"); }, stream);
}

void Waiter::wait(const Event& event, cudaStream_t stream) const {
  spin_then_sleep([&] { return has_happened(event); }, stream);
}

}  // namespace cudagray
