// The C++ state behind an element.
#pragma once

#include <mutex>

#include "core/backend.hpp"
#include "element/filter.hpp"
#include "element/timing_report.hpp"
#include "pool/memory_report.hpp"
#include "pool/wait.hpp"

namespace cudagray {

struct Settings {
  BackendChoice backend = BackendChoice::kAuto;
  int device_id = kAnyDevice;
  guint n_threads = 0;
  bool timing = false;
};

struct State {
  // Guards this group of members. Nothing else is locked, posted or converted under it.
  std::mutex mutex;
  Settings settings;
  std::shared_ptr<Backend> backend;  // Written only by start, and kept past stop for `stats`.
  bool running = false;
  Context context;  // Written only by start, stop and the streaming thread.
  guint64 frames_converted = 0;
  TimingTotals timing_totals;

  // Guarded by the sink pad's stream lock, which start and stop hold too.
  FrameFormat in{};
  FrameFormat out{};
  Route route{};
  bool output_pool_is_new = false;
  PoolWait pool_wait;
  bool warned_of_layout = false;  // Under these input caps.
  std::shared_ptr<MemoryReport> memory_report;
  std::unique_ptr<Workers> workers;
  std::unique_ptr<Converter> converter;

  // A copy of one guarded member, as in `read(&State::settings)`.
  auto read(auto member) {
    const std::lock_guard lock(mutex);
    return this->*member;
  }
};

inline State& state_of(gpointer element) {
  return *static_cast<GstCudaGrayFilter*>(element)->state;
}

}  // namespace cudagray
