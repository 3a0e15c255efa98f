#include "element/start_gate.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "util/pad.hpp"
#include "util/refs.hpp"

namespace cudagray {
namespace {

// Finds the open pads that feed an element, directly or through others that have yet to start.
struct Upstream {
  void visit(Ref<GstElement> element) {
    if (element && std::ranges::find(seen, element) == seen.end()) {  // A pipeline may have a loop.
      seen.push_back(std::move(element));
      gst_element_foreach_sink_pad(seen.back().get(), follow, this);
    }
  }

  static gboolean follow(GstElement* element, GstPad* sink, gpointer data) {
    auto* self = static_cast<Upstream*>(data);
    const bool bin_is_running = GST_IS_BIN(element) && gst_pad_is_active(sink);
    Ref<GstPad> peer(bin_is_running ? nullptr : gst_pad_get_peer(sink));
    if (peer && gst_pad_is_active(peer.get())) {
      self->open_pads.push_back(std::move(peer));
    } else if (peer) {
      self->visit(Ref<GstElement>(gst_pad_get_parent_element(peer.get())));
    }
    return TRUE;
  }

  std::vector<Ref<GstElement>> seen;
  std::vector<Ref<GstPad>> open_pads;
};

// A bin opens its sink pads last, so every stream into the bins around `element` counts.
std::vector<Ref<GstPad>> open_pads_upstream(GstObject* element) {
  Upstream upstream;
  for (Ref<GstObject> part(GST_OBJECT(gst_object_ref(element))); part;
       part.reset(gst_object_get_parent(part.get()))) {
    upstream.visit(Ref<GstElement>(GST_ELEMENT(gst_object_ref(part.get()))));
  }
  return std::move(upstream.open_pads);
}

bool has_closed_peer(GstPad* pad) {
  const Ref<GstPad> peer(gst_pad_get_peer(pad));
  return peer && !gst_pad_is_active(peer.get());
}

// Shared with the probes, which may run on after the start.
struct Gate {
  Ref<GstPad> src;
  std::recursive_mutex starting;  // A bus handler may send an event from the starting thread.
};
using SharedGate = std::shared_ptr<Gate>;

// A source that meets a closed pad stops for good, and says nothing. So this also gives the
// application up to a second to start the rest of the branch, or to take it away.
GstPadProbeReturn wait_for_start(GstPad* pad, GstPadProbeInfo* /*info*/, gpointer data) {
  Gate& gate = **static_cast<SharedGate*>(data);
  { const std::lock_guard start_is_over(gate.starting); }
  int pauses = 0;
  do {
    g_usleep(10'000);
  } while (++pauses < 100 && gst_pad_is_linked(pad) &&
           (has_closed_peer(pad) || has_closed_peer(gate.src.get())));
  return GST_PAD_PROBE_OK;
}

// The base class starts once this pad is open, and then forgets any caps and segment that came.
gboolean activate_sink(GstPad* sink, GstObject* element) {
  const SharedGate gate = std::make_shared<Gate>();
  gate->src.reset(gst_element_get_static_pad(GST_ELEMENT(element), "src"));
  const std::lock_guard starting(gate->starting);
  const StreamLock no_stream(sink);
  const std::vector<Ref<GstPad>> upstream = open_pads_upstream(element);
  std::vector<gulong> probes(upstream.size());
  for (std::size_t i = 0; i < upstream.size(); ++i) {
    probes[i] = gst_pad_add_probe(upstream[i].get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
                                  wait_for_start, new SharedGate(gate),
                                  [](gpointer data) { delete static_cast<SharedGate*>(data); });
  }
  const gboolean started = gst_pad_activate_mode(sink, GST_PAD_MODE_PUSH, TRUE);
  for (std::size_t i = 0; i < upstream.size(); ++i) {
    gst_pad_remove_probe(upstream[i].get(), probes[i]);
  }
  return started;
}

}  // namespace

void hold_stream_during_start(GstBaseTransform* self) {
  gst_pad_set_activate_function(self->sinkpad, activate_sink);
}

}  // namespace cudagray
