// Every virtual function of the elements, in the order that GStreamer calls them: the start, then
// negotiation, which ends in a Session, then each frame, and the stop.
#include "element/filter.hpp"

#include <utility>

#include "buffer/metas.hpp"
#include "caps/transform.hpp"
#include "core/choice.hpp"
#include "element/negotiation.hpp"
#include "element/orientation.hpp"
#include "element/start_gate.hpp"
#include "element/state.hpp"
#include "interop/interop.hpp"
#include "pool/allocation.hpp"
#include "util/debug.hpp"
#include "util/format_error.hpp"
#include "util/pad.hpp"

// Until the debug category exists, a level that an application sets for it has no effect.
G_DEFINE_ABSTRACT_TYPE_WITH_CODE(GstCudaGrayFilter, gst_cuda_gray_filter, GST_TYPE_BASE_TRANSFORM,
                                 cudagray::debug_category();)

namespace cudagray {
namespace {

GstBaseTransformClass* base_class() {
  return static_cast<GstBaseTransformClass*>(gst_cuda_gray_filter_parent_class);
}

// Runs `work` and turns an exception, which must not reach GStreamer's C, into a bus error.
bool guarded(GstBaseTransform* self, const char* task, auto work) noexcept {
  try {
    work();
    return true;
  } catch (const FormatError& error) {
    GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("Cannot %s: %s", task, error.what()), (nullptr));
  } catch (const std::exception& error) {
    GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("Cannot %s: %s", task, error.what()), (nullptr));
  }
  return false;
}

// ---- The start ----

// Negotiation is then about to fail, and would not say why. Without the library, linking has
// failed.
bool has_a_neighbor_that_needs_a_gpu(GstBaseTransform* self) {
  const auto needs_one = [](GstPad* pad) {
    const Ref<GstCaps> caps(gst_pad_peer_query_caps(pad, nullptr));
    return is_only_cuda_memory(caps.get());
  };
  return can_load_cuda_library() && (needs_one(self->sinkpad) || needs_one(self->srcpad));
}

gboolean start(GstBaseTransform* self) {
  return guarded(self, "start", [&] {
    State& state = state_of(self);
    state.stats.set({});  // A failed start must not show the previous run's.
    state.device_allocations = 0;
    state.settings.with([](Settings& settings) { settings.tagged = {}; });
    state.memory_report = std::make_shared<MemoryReport>(GST_ELEMENT(self));

    const Policy policy = state.settings.get().policy;
    const Context found = policy.backend == Backend::kCpu
                              ? Context{}
                              : find_context(GST_ELEMENT(self), policy.device_id);
    const auto report = [&](const char* reason, bool is_expected) {
      if (!is_expected || has_a_neighbor_that_needs_a_gpu(self)) {
        warn_of_fallback(self, reason);
      } else {
        GST_INFO_OBJECT(self, "no GPU: %s", reason);
      }
    };
    const auto open_and_share = [&] {
      Device gpu = open_gpu(found.device_id == kAnyDevice ? Context{0} : found);
      if (!is_shared(gpu.context)) {
        gpu.context = announce_context(GST_ELEMENT(self), gpu.context);
      }
      return gpu;
    };
    const Device device = choose_device(policy, open_and_share, report);
    state.hardware.set(Hardware{policy, device});
    state.stats.set({backend_in_use(device, policy), device.name});
    g_object_notify(G_OBJECT(self), "stats");
  });
}

// ---- Negotiation ----

bool takes_gray(GstBaseTransform* self) {
  return gst_caps_can_intersect(GST_PAD_TEMPLATE_CAPS(GST_PAD_PAD_TEMPLATE(self->sinkpad)),
                                GST_PAD_TEMPLATE_CAPS(GST_PAD_PAD_TEMPLATE(self->srcpad)));
}

// The base class puts the neighbour's own caps first. Where both pads can carry GRAY8, a source
// with a choice would then turn grey, and a videoconvert would take our output's range for its own.
gboolean answer_caps_query(GstBaseTransform* self, GstPadDirection direction, GstQuery* query) {
  GstPad* other = direction == GST_PAD_SINK ? self->srcpad : self->sinkpad;
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  const Ref<GstCaps> asked(filter ? transform_caps(self, direction, filter, nullptr) : nullptr);
  const Ref<GstCaps> theirs(gst_pad_peer_query_caps(other, asked.get()));
  const Ref<GstCaps> ours(transform_caps(self, GST_PAD_DIRECTION(other), theirs.get(), filter));
  gst_query_set_caps_result(query, ours.get());
  return TRUE;
}

gboolean query(GstBaseTransform* self, GstPadDirection direction, GstQuery* question) {
  if (GST_QUERY_TYPE(question) == GST_QUERY_CAPS && takes_gray(self)) {
    return answer_caps_query(self, direction, question);
  }
  if (GST_QUERY_TYPE(question) == GST_QUERY_CONTEXT &&
      answer_context_query(GST_ELEMENT(self), question, state_of(self).context())) {
    return TRUE;
  }
  // Unlike buffers and events, queries reach a pad that is closed. This one would renegotiate.
  if (GST_QUERY_TYPE(question) == GST_QUERY_ALLOCATION && !state_of(self).hardware.get()) {
    return FALSE;
  }
  return base_class()->query(self, direction, question);
}

// For the next frame, or the caps before it. Downstream's tags must say what is done to that.
void take_settings(GstBaseTransform* self) {
  State& state = state_of(self);
  state.frame_settings = state.settings.get();
  const bool follows = state.frame_settings.follows_tags();
  if (std::exchange(state.clears_tags, follows) != follows) {
    repeat_tags(self->sinkpad, self->srcpad, follows);
  }
}

gboolean sink_event(GstBaseTransform* self, GstEvent* event) {
  const bool sticky = GST_EVENT_IS_STICKY(event) != 0;
  if (sticky) {
    state_of(self).settings.with([&](Settings& settings) { note_orientation(event, settings); });
    take_settings(self);
    event = state_of(self).clears_tags ? with_upright_tag(Ref<GstEvent>(event)).release() : event;
  }
  // Upstream makes an error of a refused sticky event, even if a stop or a seek was the reason.
  return base_class()->sink_event(self, event) || (sticky && is_flushing(self->srcpad));
}

// Only validates, before downstream hears of the caps. The base class skips this for caps that
// equal the pads', as when a stream goes back to its earlier ones after a negotiation that failed.
gboolean set_caps(GstBaseTransform* self, GstCaps* in_caps, GstCaps* out_caps) {
  return guarded(self, "prepare for these caps", [&] {
    format_of(in_caps);
    format_of(out_caps);
  });
}

// Every negotiation ends here. It allocates all that frames need, or leaves no session.
gboolean decide_allocation(GstBaseTransform* self, GstQuery* query) {
  State& state = state_of(self);
  std::unique_ptr<Session> session = std::move(state.session);
  const auto prepare = [&] {
    GstCaps* out_caps = nullptr;
    gst_query_parse_allocation(query, &out_caps, nullptr);
    const FrameFormat in = format_of(state.input_caps.get());  // First, so that an error names it.
    session = std::make_unique<Session>(self, in, format_of(out_caps), state.hardware.get().value(),
                                        state.device_allocations, std::move(session));
    if (const std::string reason = session->pinning_failure(); !reason.empty()) {
      state.memory_report->cannot_pin(reason.c_str());
    }
  };
  const auto complete = [&] {
    session->set_downstream(choose_output_pool(query, {state.context(), state.memory_report}));
    state.session = std::move(session);
  };
  return guarded(self, "prepare for these caps", prepare) &&
         guarded(self, "choose a buffer pool", complete);
}

gboolean propose_allocation(GstBaseTransform* self, GstQuery* /*decided*/, GstQuery* query) {
  const PoolSource source{state_of(self).context(), state_of(self).memory_report};
  const Ref<GstCaps> taken(gst_pad_get_pad_template_caps(self->sinkpad));
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  // Upstream may ask about caps that it will never send, which is no reason to stop the stream.
  if (caps == nullptr || !gst_caps_can_intersect(caps, taken.get()) || !describes_a_frame(caps) ||
      (location_of(caps) == Location::kDevice && !is_shared(source.context))) {
    return FALSE;
  }
  const auto& session = state_of(self).session;
  const guint held = session ? session->input_frames_held() : 0;
  return guarded(self, "propose a buffer pool", [&] { propose_input_pool(query, source, held); });
}

// ---- Each frame ----

void before_transform(GstBaseTransform* self, GstBuffer* buffer) {
  if (self->segment.format != GST_FORMAT_TIME) {
    return;
  }
  const GstClockTime time =
      gst_segment_to_stream_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  if (GST_CLOCK_TIME_IS_VALID(time)) {
    gst_object_sync_values(GST_OBJECT(self), time);  // The controlled properties.
  }
}

// As an event: the next element would take an empty buffer for a broken frame.
GstFlowReturn pass_on_gap(GstBaseTransform* self, GstBuffer* gap) {
  GstSegment& segment = self->segment;
  const bool has_position =
      segment.format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID(segment.position);
  const GstClockTime reached = has_position ? segment.position : 0;
  const GstClockTime time = GST_BUFFER_PTS_IS_VALID(gap) ? GST_BUFFER_PTS(gap) : reached;
  if (segment.format == GST_FORMAT_TIME) {
    segment.position = time + (GST_BUFFER_DURATION_IS_VALID(gap) ? GST_BUFFER_DURATION(gap) : 0);
  }
  gst_pad_push_event(self->srcpad, gst_event_new_gap(time, GST_BUFFER_DURATION(gap)));
  if (is_flushing(self->srcpad)) {
    return GST_FLOW_FLUSHING;
  }
  return gst_pad_is_linked(self->srcpad) ? GST_FLOW_OK : GST_FLOW_NOT_LINKED;
}

// A kernel reaches no other context's memory, so the next session is made in the input's.
void follow_context_of(GstBaseTransform* self, GstBuffer* input) {
  const Context ours = state_of(self).context();
  const std::optional<Context> theirs = foreign_context_of(input, ours);
  const Ref<GstCaps> caps(theirs ? gst_pad_get_current_caps(self->sinkpad) : nullptr);
  if (!theirs || !caps || location_of(caps.get()) != Location::kDevice) {
    return;
  }
  if (theirs->device_id != ours.device_id) {
    throw FormatError("it is on CUDA device ", theirs->device_id, " (context ", theirs->handle,
                      "), but this element runs on CUDA device ", ours.device_id, " (context ",
                      ours.handle, "); set cuda-device-id=", theirs->device_id);
  }
  GST_INFO_OBJECT(self, "moving to the input's CUDA context, %p", theirs->handle);
  state_of(self).hardware.with([&](auto& running) { running.value().device.context = *theirs; });
  gst_base_transform_reconfigure_src(self);
}

// A frame that the session cannot serve only marks the pad. The base class then renegotiates before
// it lets the frame in, and from there on the session stays as it is.
GstFlowReturn submit_input_buffer(GstBaseTransform* self, gboolean discont, GstBuffer* buffer) {
  Ref<GstBuffer> input(buffer);
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0) {
    return pass_on_gap(self, buffer);
  }
  if (cuda_layout_of(buffer) &&
      !guarded(self, "convert a frame", [&] { follow_context_of(self, buffer); })) {
    return GST_FLOW_ERROR;
  }
  take_settings(self);
  if (const auto& session = state_of(self).session;
      (session && session->has_lost_its_pool()) || outgrows_its_caps(self)) {
    gst_base_transform_reconfigure_src(self);
  }
  return base_class()->submit_input_buffer(self, discont, input.release());
}

gboolean transform_meta(GstBaseTransform* self, GstBuffer* out, GstMeta* meta, GstBuffer* in) {
  const Session& session = *state_of(self).session;
  carry_meta(meta, in, out, session.move_of(in, state_of(self).frame_settings));
  return FALSE;  // Or the base class would copy it again.
}

// Each frame decides for itself whether it passes through: its layout and the settings may change.
Acquired make_output(GstBaseTransform* self, GstBuffer* in) {
  State& state = state_of(self);
  const Settings& settings = state.frame_settings;
  FrameTimes times;
  FrameTimes* const timed = settings.timing ? &times : nullptr;
  std::optional<Route> route;
  Acquired out{GST_FLOW_OK, state.session->pass_through(in, settings)};
  if (!out.frame) {
    out = state.session->take_output_frame(state.pool_wait);
    if (out.flow != GST_FLOW_OK) {
      return out;
    }
    const Clock::time_point begin = settings.timing ? Clock::now() : Clock::time_point();
    route = state.session->convert(in, out.frame.get(), settings, timed);
    times.total = settings.timing ? Clock::now() - begin : Clock::duration();
    // Last, so that metas follow only a crop that has been validated.
    base_class()->copy_metadata(self, in, out.frame.get());
    carry_field_flags(in, out.frame.get(), state.session->input(), state.session->output());
  }
  state.stats.with([&](Stats& stats) { stats.count_frame(route, timed); });
  if (settings.timing) {
    gst_element_post_message(GST_ELEMENT(self), new_timing_message(GST_OBJECT(self), in, times));
  }
  return out;
}

// The base class calls this until it gives no buffer.
GstFlowReturn generate_output(GstBaseTransform* self, GstBuffer** out) {
  const Ref<GstBuffer> in(std::exchange(self->queued_buf, nullptr));
  Acquired made{in ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_OK, nullptr};
  if (in && state_of(self).session &&
      !guarded(self, "convert a frame", [&] { made = make_output(self, in.get()); })) {
    made.flow = GST_FLOW_ERROR;
  }
  *out = made.frame.release();
  return made.flow;
}

// From the output's caps to the input's. None while either has none, or the crop is bad.
std::optional<Transform> current_transform(GstBaseTransform* self) try {
  const auto info_of = [](GstPad* pad) {
    return format_of(Ref<GstCaps>(gst_pad_get_current_caps(pad)).get()).info;
  };
  const GstVideoInfo in = info_of(self->sinkpad);
  return state_of(self)
      .settings.get()
      .geometry({0, 0, in.width, in.height}, in, info_of(self->srcpad))
      .transform();
} catch (const std::exception&) {
  return std::nullopt;
}

// A pointer over the output, for an upstream element that knows only the input.
gboolean src_event(GstBaseTransform* self, GstEvent* event) {
  gdouble x = 0;
  gdouble y = 0;
  if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION &&
      gst_navigation_event_get_coordinates(event, &x, &y)) {
    if (const std::optional<Transform> back = current_transform(self)) {
      // A pointer's whole numbers are the pixels' corners, and not their centres.
      const auto moved = [&](const auto& row) {
        return row[0] * (x - 0.5) + row[1] * (y - 0.5) + row[2] + 0.5;
      };
      event = gst_event_make_writable(event);
      gst_navigation_event_set_coordinates(event, moved((*back)[0]), moved((*back)[1]));
    }
  }
  return base_class()->src_event(self, event);
}

// ---- The stop ----

gboolean stop(GstBaseTransform* self) {
  const StreamLock no_queries(self->sinkpad);
  state_of(self).session.reset();
  state_of(self).hardware.set({});
  GST_INFO_OBJECT(self, "%s", state_of(self).stats.get().describe_routes().c_str());
  return TRUE;
}

}  // namespace
}  // namespace cudagray

static void gst_cuda_gray_filter_class_init(GstCudaGrayFilterClass* klass) {
  using namespace cudagray;
  klass->start = start;
  klass->transform_caps = transform_caps;
  klass->query = query;
  klass->sink_event = sink_event;
  klass->fixate_caps = fixate_caps;
  klass->set_caps = set_caps;
  klass->decide_allocation = decide_allocation;
  klass->propose_allocation = propose_allocation;
  klass->before_transform = before_transform;
  klass->submit_input_buffer = submit_input_buffer;
  klass->transform_meta = transform_meta;
  klass->generate_output = generate_output;
  // Never called, but without one the base class would ask downstream for no pool.
  klass->transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) { return GST_FLOW_ERROR; };
  klass->src_event = src_event;
  klass->stop = stop;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete &state_of(object);
    G_OBJECT_CLASS(base_class())->finalize(object);
  };
}

static void gst_cuda_gray_filter_init(GstCudaGrayFilter* self) {
  self->state = new cudagray::State;
  cudagray::hold_stream_during_start(&self->parent);
  gst_base_transform_set_qos_enabled(&self->parent, TRUE);
  gst_base_transform_set_gap_aware(&self->parent, TRUE);  // Or the GAP flag would be dropped.
}
