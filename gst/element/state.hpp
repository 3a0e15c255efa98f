// The C++ state behind an element.
#pragma once

#include <mutex>
#include <optional>

#include "element/filter.hpp"
#include "element/properties.hpp"
#include "element/session.hpp"
#include "element/stats.hpp"
#include "pool/memory_report.hpp"

namespace cudagray {

// A value that any thread may use. Nothing else is locked, posted or converted under its lock.
template <typename Value>
class Locked {
 public:
  auto with(auto use) {
    const std::lock_guard lock(mutex_);
    return use(value_);
  }
  Value get() {
    return with([](const Value& value) { return value; });
  }
  // The old value is freed outside the lock.
  void set(Value value) {
    with([&](Value& old) { std::swap(old, value); });
  }

 private:
  std::mutex mutex_;
  Value value_{};
};

struct State {
  bool scales = false;  // The type's, so it never changes.
  Locked<Settings> settings;
  Locked<std::optional<Hardware>> hardware;  // From the start to the stop.
  Locked<Stats> stats;                       // Of the last start, as is the next.
  std::atomic<std::uint64_t> device_allocations = 0;

  // Guarded by the sink pad's stream lock, which start and stop hold too.
  std::shared_ptr<MemoryReport> memory_report;
  Ref<GstCaps> input_caps;  // Of the latest negotiation, whether or not it succeeded.
  Settings frame_settings;  // Taken once for a frame or new caps, so that no change splits either.
  Reshaping negotiated_for;
  bool size_is_forced = false;  // By downstream, at that negotiation.
  bool clears_tags = false;     // As downstream last heard.
  std::unique_ptr<Session> session;
  PoolWait pool_wait;  // Outlasts a session, as downstream's pool can.

  // With a null handle on the CPU backend, and while the element is stopped.
  Context context() {
    return hardware.with(
        [](const auto& running) { return running ? running->device.context : Context{}; });
  }
};

inline State& state_of(gpointer element) {
  return *static_cast<GstCudaGrayFilter*>(element)->state;
}

}  // namespace cudagray
