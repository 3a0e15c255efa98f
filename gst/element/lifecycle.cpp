#include "element/lifecycle.hpp"

#include <utility>

#include "element/guarded.hpp"
#include "element/state.hpp"
#include "element/thread_pool.hpp"
#include "interop/interop.hpp"
#include "util/pad.hpp"

namespace cudagray {
namespace {

gboolean start(GstBaseTransform* self) {
  return guarded(self, "start", [&] {
    State& state = state_of(self);
    const auto begin_run = [&](std::shared_ptr<Backend> backend, Context context) {
      const std::lock_guard lock(state.mutex);
      state.backend.swap(backend);  // The old ones are freed outside the lock.
      std::swap(state.context, context);
      state.running = state.backend != nullptr;
      state.frames_converted = 0;
      state.timing_totals = {};
    };
    const auto warn = [&](const char* reason) {
      GST_ELEMENT_WARNING(self, RESOURCE, NOT_FOUND, ("Converting on the CPU: %s", reason),
                          ("Set backend=cpu to choose the CPU, or backend=cuda to forbid it."));
    };
    begin_run(nullptr, {});  // A failed start must not show the previous run's stats.

    const Settings settings = state.read(&State::settings);
    const Context found = settings.backend == BackendChoice::kCpu
                              ? Context{}
                              : find_context(GST_ELEMENT(self), settings.device_id);
    const std::shared_ptr<Backend> backend =
        open_backend(settings.backend, settings.device_id, found, warn);
    state.memory_report = std::make_shared<MemoryReport>(GST_ELEMENT(self));
    state.workers = make_thread_pool(settings.n_threads);
    const Context used = backend->context();
    const bool is_primary = used.handle != nullptr && !is_shared(used);
    begin_run(backend, is_primary ? announce_context(GST_ELEMENT(self), used) : used);
    g_object_notify(G_OBJECT(self), "stats");
  });
}

gboolean stop(GstBaseTransform* self) {
  const StreamLock no_queries(self->sinkpad);
  State& state = state_of(self);
  state.converter.reset();
  state.workers.reset();
  state.route = {};
  Context released;
  const std::lock_guard lock(state.mutex);
  std::swap(state.context, released);
  state.running = false;
  return TRUE;
}

gboolean query(GstBaseTransform* self, GstPadDirection direction, GstQuery* question) {
  if (GST_QUERY_TYPE(question) == GST_QUERY_CONTEXT &&
      answer_context_query(GST_ELEMENT(self), question, state_of(self).read(&State::context))) {
    return TRUE;
  }
  // Unlike buffers and events, queries reach a pad that is closed. This one would renegotiate.
  if (GST_QUERY_TYPE(question) == GST_QUERY_ALLOCATION && !state_of(self).read(&State::running)) {
    return FALSE;
  }
  return base_class()->query(self, direction, question);
}

}  // namespace

void install_lifecycle(GstBaseTransformClass* klass) {
  klass->start = start;
  klass->stop = stop;
  klass->query = query;
}

}  // namespace cudagray
