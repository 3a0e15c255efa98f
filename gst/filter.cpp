#include "filter.hpp"

#include <utility>

#include "allocation.hpp"
#include "debug.hpp"
#include "format_error.hpp"
#include "frame_pool.hpp"
#include "interop/interop.hpp"
#include "mapped_frame.hpp"
#include "metas.hpp"
#include "pool_wait.hpp"
#include "properties.hpp"
#include "state.hpp"
#include "thread_pool.hpp"

G_DEFINE_ABSTRACT_TYPE(GstCudaGrayFilter, gst_cuda_gray_filter, GST_TYPE_BASE_TRANSFORM)

namespace cudagray {
namespace {

GstBaseTransformClass* parent_class() {
  return static_cast<GstBaseTransformClass*>(gst_cuda_gray_filter_parent_class);
}

const GstCudaGrayFilterClass& class_of(GstBaseTransform* self) {
  return *reinterpret_cast<GstCudaGrayFilterClass*>(G_OBJECT_GET_CLASS(self));
}

// Runs `work` and turns an exception, which must not reach GStreamer's C, into a bus error.
template <typename Work>
bool guarded(GstBaseTransform* self, const char* task, Work work) noexcept {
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
    const std::shared_ptr<Backend> backend = open_backend(settings.backend, found, warn);
    state.workers = make_thread_pool(settings.n_threads);
    const Context used = backend->context();
    const bool is_primary = used.handle != nullptr && !is_shared(used);
    begin_run(backend, is_primary ? announce_context(GST_ELEMENT(self), used) : used);
    GST_INFO_OBJECT(self, "backend %s on %s", backend->name(), backend->device_name());
    g_object_notify(G_OBJECT(self), "stats");
  });
}

gboolean stop(GstBaseTransform* self) {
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
  return parent_class()->query(self, direction, question);
}

// Pads are linked before the start, and linking must not start CUDA to look for a GPU.
bool offers_cuda_memory(State& state) {
  if (state.read(&State::running)) {
    return is_shared(state.read(&State::context));
  }
  return state.read(&State::settings).backend != BackendChoice::kCpu && can_load_cuda_library();
}

GstCaps* transform_caps(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  return opposite_caps(*class_of(self).input_formats, direction, caps, filter,
                       offers_cuda_memory(state_of(self)))
      .release();
}

// While the source pad has no peer, the base class passes the input caps as `accepted`.
GstCaps* fixate_caps(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                     GstCaps* accepted) {
  const Ref<GstCaps> owner(accepted);
  const Ref<GstCaps> ours(transform_caps(self, direction, caps, nullptr));
  return choose_caps(ours.get(), accepted).release();
}

void prepare_converter(State& state) {
  const Route route{shape_of(state.in.info), state.in.location, state.out.location, state.context};
  if (!state.converter || route != state.route) {
    state.converter.reset();  // First, so that the device need not hold both sizes.
    state.converter = state.backend->make_converter(route, *state.workers);
    state.route = route;
  }
}

gboolean set_caps(GstBaseTransform* self, GstCaps* in_caps, GstCaps* out_caps) {
  return guarded(self, "prepare for these caps", [&] {
    State& state = state_of(self);
    const FrameFormat in = format_of(in_caps);  // First, so that an error names the input.
    state.out = format_of(out_caps);
    state.in = in;
    prepare_converter(state);
  });
}

PoolSource pool_source_of(State& state) {
  return {state.read(&State::backend), state.read(&State::context)};
}

gboolean propose_allocation(GstBaseTransform* self, GstQuery* /*decided*/, GstQuery* query) {
  const PoolSource source = pool_source_of(state_of(self));
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  const Ref<GstCaps> taken = caps_for(*class_of(self).input_formats, is_shared(source.context));
  // Upstream may ask about caps that it will never send, which is no reason to stop the stream.
  if (caps == nullptr || !gst_caps_can_intersect(caps, taken.get()) || !describes_a_frame(caps)) {
    return FALSE;
  }
  return guarded(self, "propose a buffer pool", [&] { propose_input_pool(query, source); });
}

gboolean decide_allocation(GstBaseTransform* self, GstQuery* query) {
  state_of(self).newly_negotiated = true;
  return guarded(self, "choose a buffer pool",
                 [&] { choose_output_pool(query, pool_source_of(state_of(self))); });
}

// A kernel reaches only its own context's memory, so the work and the output move to the input.
void move_to(GstBaseTransform* self, Context context) {
  State& state = state_of(self);
  if (context.device_id != state.context.device_id) {
    refuse("it is on CUDA device ", context.device_id, " (context ", context.handle,
           "), but this element runs on CUDA device ", state.context.device_id, " (context ",
           state.context.handle, "); set cuda-device-id=", context.device_id);
  }
  GST_INFO_OBJECT(self, "moving to the input's CUDA context, %p", context.handle);
  {
    const std::lock_guard lock(state.mutex);
    std::swap(state.context, context);
  }
  gst_base_transform_reconfigure_src(self);
  prepare_converter(state);
}

// Runs before the base class renegotiates, and before it takes an output buffer from the pool.
GstFlowReturn submit_input_buffer(GstBaseTransform* self, gboolean discont, GstBuffer* buffer) {
  Ref<GstBuffer> input(buffer);
  const State& state = state_of(self);
  const auto follow_input = [&] {
    if (std::optional<Context> foreign = foreign_context_of(buffer, state.context)) {
      move_to(self, std::move(*foreign));
    }
  };
  if (state.converter && state.in.location == Location::kDevice &&
      !guarded(self, "convert a frame", follow_input)) {
    return GST_FLOW_ERROR;
  }
  return parent_class()->submit_input_buffer(self, discont, input.release());
}

// The base class skips set_caps for caps that equal the pads'. Ours differ from those if the last
// negotiation failed halfway, and the stream has gone back to its earlier caps.
GstFlowReturn confirm_caps(GstBaseTransform* self) {
  const Ref<GstCaps> in(gst_pad_get_current_caps(self->sinkpad));
  const Ref<GstCaps> out(gst_pad_get_current_caps(self->srcpad));
  if (!in || !out) {
    return GST_FLOW_FLUSHING;  // Only a pad that is shutting down loses its caps.
  }
  return set_caps(self, in.get(), out.get()) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

GstFlowReturn prepare_output_buffer(GstBaseTransform* self, GstBuffer* in, GstBuffer** out) {
  State& state = state_of(self);
  GstFlowReturn flow = GST_FLOW_OK;
  if (state.newly_negotiated) {
    if (flow = confirm_caps(self); flow != GST_FLOW_OK) {
      return flow;
    }
    flow = activate_pool(self);
    state.newly_negotiated = flow != GST_FLOW_OK;
  }
  if (flow == GST_FLOW_OK) {
    flow = parent_class()->prepare_output_buffer(self, in, out);
  }
  // The base class says nothing on the bus when a pool cannot grow.
  if (flow == GST_FLOW_ERROR) {
    guarded(self, "convert a frame", [&] { throw std::runtime_error(pool_failure(state.out)); });
  }
  return flow;
}

gboolean sink_event(GstBaseTransform* self, GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  const gboolean handled = parent_class()->sink_event(self, event);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) {
    set_pool_flushing(self, type == GST_EVENT_FLUSH_START);
  }
  return handled;
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    end_pool_waits(GST_BASE_TRANSFORM(element));
  }
  return GST_ELEMENT_CLASS(parent_class())->change_state(element, transition);
}

gboolean copy_metadata(GstBaseTransform* self, GstBuffer* in, GstBuffer* out) {
  copy_frame_flags(in, out);
  return parent_class()->copy_metadata(self, in, out);
}

gboolean transform_meta(GstBaseTransform* self, GstBuffer* out, GstMeta* meta, GstBuffer* in) {
  carry_meta(meta, in, out, state_of(self).out.info);
  return FALSE;  // Or the base class would copy it again.
}

void sync_controlled_properties(GstBaseTransform* self, GstBuffer* buffer) {
  if (self->segment.format != GST_FORMAT_TIME) {
    return;
  }
  const GstClockTime time =
      gst_segment_to_stream_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  if (GST_CLOCK_TIME_IS_VALID(time)) {
    gst_object_sync_values(GST_OBJECT(self), time);
  }
}

void convert(State& state, GstBuffer* in_buffer, GstBuffer* out_buffer, const Formula& formula,
             StageTimes* times) {
  const MappedFrame in(in_buffer, state.in, GST_MAP_READ);
  const MappedFrame out(out_buffer, state.out, GST_MAP_WRITE);
  // Downstream may have written there during the buffer's last round.
  const int padding =
      is_frame_pool(out_buffer->pool) ? state.out.info.stride[0] - state.out.info.width : 0;
  state.converter->convert(in.input(), out.output(), padding, formula, times);
  const std::lock_guard lock(state.mutex);
  ++state.frames_converted;
}

void report_times(GstBaseTransform* self, GstBuffer* frame, const FrameTimes& times) {
  {
    State& state = state_of(self);
    const std::lock_guard lock(state.mutex);
    state.timing_totals.add(times);
  }
  gst_element_post_message(GST_ELEMENT(self), new_timing_message(GST_OBJECT(self), frame, times));
}

GstFlowReturn transform(GstBaseTransform* self, GstBuffer* in_buffer, GstBuffer* out_buffer) {
  State& state = state_of(self);
  if (!state.converter) {
    return GST_FLOW_NOT_NEGOTIATED;
  }
  const bool converted = guarded(self, "convert a frame", [&] {
    const Formula formula = class_of(self).formula_for(self, state.in.info);
    if (state.read(&State::settings).timing) {
      FrameTimes times;
      const Clock::time_point begin = Clock::now();
      convert(state, in_buffer, out_buffer, formula, &times.stages);
      times.total = Clock::now() - begin;
      report_times(self, in_buffer, times);
    } else {
      convert(state, in_buffer, out_buffer, formula, nullptr);
    }
  });
  return converted ? GST_FLOW_OK : GST_FLOW_ERROR;
}

void finalize(GObject* object) {
  delete &state_of(object);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

}  // namespace

void add_pad_templates(GstCudaGrayFilterClass* klass, Formats& input) {
  klass->input_formats = &input;
  const auto add = [&](const char* name, GstPadDirection direction, Formats& formats) {
    const Ref<GstCaps> caps = caps_for(formats, built_with_cuda_memory());
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass),
        gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps.get()));
  };
  add("sink", GST_PAD_SINK, input);
  add("src", GST_PAD_SRC, gray_formats);
}

}  // namespace cudagray

static void gst_cuda_gray_filter_class_init(GstCudaGrayFilterClass* klass) {
  using namespace cudagray;

  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = finalize;
  install_properties(object_class);

  GST_ELEMENT_CLASS(klass)->change_state = change_state;

  GstBaseTransformClass* transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->query = query;
  transform_class->sink_event = sink_event;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->set_caps = set_caps;
  transform_class->propose_allocation = propose_allocation;
  transform_class->decide_allocation = decide_allocation;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->prepare_output_buffer = prepare_output_buffer;
  transform_class->copy_metadata = copy_metadata;
  transform_class->transform_meta = transform_meta;
  transform_class->before_transform = sync_controlled_properties;
  transform_class->transform = transform;
}

static void gst_cuda_gray_filter_init(GstCudaGrayFilter* self) {
  self->state = new cudagray::State;
  gst_base_transform_set_qos_enabled(&self->parent, TRUE);
  gst_base_transform_set_gap_aware(&self->parent, TRUE);  // Or the GAP flag would be dropped.
}
