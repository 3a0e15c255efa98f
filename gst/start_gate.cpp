#include "start_gate.hpp"

#include "pad.hpp"
#include "refs.hpp"

namespace cudagray {
namespace {

// The nearest open pad upstream, past the queues and ghost pads that have yet to start.
Ref<GstPad> open_pad_upstream(GstPad* sink) {
  constexpr int kMostLinks = 16;  // A pipeline may have a loop.
  Ref<GstPad> pad(gst_pad_get_peer(sink));
  for (int link = 0; pad && link < kMostLinks; ++link) {
    if (gst_pad_is_active(pad.get())) {
      return pad;
    }
    const Ref<GstPad> input(gst_pad_get_single_internal_link(pad.get()));
    pad.reset(input ? gst_pad_get_peer(input.get()) : nullptr);
  }
  return nullptr;
}

bool has_closed_peer(GstPad* pad) {
  const Ref<GstPad> peer(gst_pad_get_peer(pad));
  return peer && !gst_pad_is_active(peer.get());
}

// A source that meets a closed pad stops for good, and says nothing. So this also gives the
// application up to a second to start the rest of the branch.
GstPadProbeReturn wait_for_start(GstPad* pad, GstPadProbeInfo* /*info*/, gpointer element) {
  GstBaseTransform* self = GST_BASE_TRANSFORM(element);
  { const StreamLock start_is_over(self->sinkpad); }
  int pauses = 0;
  do {
    g_usleep(10'000);
  } while (++pauses < 100 && (has_closed_peer(pad) || has_closed_peer(self->srcpad)));
  return GST_PAD_PROBE_OK;
}

// The base class starts once this pad is open, and then forgets any caps and segment that came.
gboolean activate_sink(GstPad* sink, GstObject* element) {
  const StreamLock no_stream(sink);
  const Ref<GstPad> upstream = open_pad_upstream(sink);
  const gulong probe =
      upstream ? gst_pad_add_probe(upstream.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
                                   wait_for_start, gst_object_ref(element), gst_object_unref)
               : 0;
  const gboolean started = gst_pad_activate_mode(sink, GST_PAD_MODE_PUSH, TRUE);
  if (probe != 0) {
    gst_pad_remove_probe(upstream.get(), probe);
  }
  return started;
}

}  // namespace

void hold_stream_during_start(GstBaseTransform* self) {
  gst_pad_set_activate_function(self->sinkpad, activate_sink);
}

}  // namespace cudagray
