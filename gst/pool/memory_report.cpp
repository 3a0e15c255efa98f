#include "pool/memory_report.hpp"

#include <functional>

#include "util/debug.hpp"
#include "util/refs.hpp"

namespace cudagray {

using Listener = std::function<void()>;
constexpr const char* kListenerKey = "cudagray-failure-listener";

MemoryReport::MemoryReport(GstElement* element) { g_weak_ref_init(&element_, element); }

MemoryReport::~MemoryReport() { g_weak_ref_clear(&element_); }

void MemoryReport::cannot_pin(const char* reason) {
  const Ref<GstElement> element(GST_ELEMENT(g_weak_ref_get(&element_)));
  if (element && !warned_.exchange(true)) {
    GST_ELEMENT_WARNING(
        element.get(), RESOURCE, FAILED, ("Using pageable memory, which is slower: %s", reason),
        ("The host cannot pin more memory. Shorten the queues, or set backend=cpu."));
  }
}

void MemoryReport::watch_input_pool(GstBufferPool* pool, const std::string& reason) {
  const auto post = [self = shared_from_this(), reason] {
    if (const Ref<GstElement> element{GST_ELEMENT(g_weak_ref_get(&self->element_))}) {
      GST_ELEMENT_ERROR(element.get(), RESOURCE, FAILED,
                        ("Cannot allocate an input frame: %s", reason.c_str()),
                        ("That memory is used up. Shorten the queues, or use smaller frames."));
    }
  };
  g_object_set_data_full(G_OBJECT(pool), kListenerKey, new Listener(post),
                         [](gpointer listener) { delete static_cast<Listener*>(listener); });
}

GstFlowReturn reported(GstBufferPool* pool, GstFlowReturn flow) {
  const auto* listener = static_cast<Listener*>(g_object_get_data(G_OBJECT(pool), kListenerKey));
  if (flow == GST_FLOW_ERROR && listener != nullptr) {
    (*listener)();
  }
  return flow;
}

}  // namespace cudagray
