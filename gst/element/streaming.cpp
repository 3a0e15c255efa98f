#include "element/streaming.hpp"

#include <utility>

#include "buffer/mapped_frame.hpp"
#include "buffer/metas.hpp"
#include "element/guarded.hpp"
#include "element/negotiation.hpp"
#include "element/state.hpp"
#include "interop/interop.hpp"
#include "pool/allocation.hpp"
#include "pool/frame_pool.hpp"
#include "pool/wait.hpp"
#include "util/pad.hpp"

namespace cudagray {
namespace {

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

// Runs before the base class renegotiates, and before it takes an output buffer from the pool.
GstFlowReturn submit_input_buffer(GstBaseTransform* self, gboolean discont, GstBuffer* buffer) {
  Ref<GstBuffer> input(buffer);
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0) {
    return pass_on_gap(self, buffer);
  }
  const State& state = state_of(self);
  const auto follow_input = [&] {
    if (std::optional<Context> foreign = foreign_context_of(buffer, state.context)) {
      move_to_context(self, std::move(*foreign));
    }
  };
  if (state.converter && state.in.location == Location::kDevice &&
      !guarded(self, "convert a frame", follow_input)) {
    return GST_FLOW_ERROR;
  }
  return base_class()->submit_input_buffer(self, discont, input.release());
}

GstFlowReturn take_output_frame(GstBaseTransform* self, GstBuffer** out) {
  State& state = state_of(self);
  if (state.output_pool_is_new) {
    if (const GstFlowReturn flow = confirm_caps(self); flow != GST_FLOW_OK) {
      return flow;
    }
  }
  const Ref<GstBufferPool> pool(gst_base_transform_get_buffer_pool(self));
  const bool ours = is_frame_pool(pool.get()) || state.out.location == Location::kDevice;
  Acquired acquired;
  guarded(self, "convert a frame", [&] {
    if (!state.output_pool_is_new || gst_buffer_pool_set_active(pool.get(), TRUE)) {
      state.output_pool_is_new = false;
      acquired = state.pool_wait.wait_for_frame(pool.get(), ours, self->srcpad);
    }
    // Pools give no reason for a failure, and the base class would say nothing on the bus.
    if (acquired.flow == GST_FLOW_ERROR) {
      throw std::runtime_error(pool_failure(state.out));
    }
  });
  *out = acquired.frame.release();
  return acquired.flow;
}

GstFlowReturn prepare_output_buffer(GstBaseTransform* self, GstBuffer* in, GstBuffer** out) {
  GstFlowReturn flow = take_output_frame(self, out);
  // Whoever shares downstream's pool deactivates it when they stop. Downstream is then asked again.
  while (flow == GST_FLOW_FLUSHING && !is_flushing(self->srcpad)) {
    gst_base_transform_reconfigure_src(self);
    if (!gst_base_transform_reconfigure(self)) {
      return is_flushing(self->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    }
    flow = take_output_frame(self, out);
  }
  if (flow == GST_FLOW_OK) {
    copy_frame_flags(in, *out);
    base_class()->copy_metadata(self, in, *out);
  }
  return flow;
}

gboolean sink_event(GstBaseTransform* self, GstEvent* event) {
  const bool sticky = GST_EVENT_IS_STICKY(event) != 0;
  // Upstream makes an error of a refused sticky event, even if a stop or a seek was the reason.
  return base_class()->sink_event(self, event) || (sticky && is_flushing(self->srcpad));
}

gboolean transform_meta(GstBaseTransform* self, GstBuffer* out, GstMeta* meta, GstBuffer* in) {
  carry_meta(meta, in, out, state_of(self).in);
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

void convert(GstBaseTransform* self, GstBuffer* in_buffer, GstBuffer* out_buffer,
             const Formula& formula, StageTimes* times) {
  State& state = state_of(self);
  const MappedFrame in(in_buffer, state.in, GST_MAP_READ);
  if (!in.doubt().empty() && !std::exchange(state.warned_of_layout, true)) {
    GST_ELEMENT_WARNING(self, STREAM, FORMAT, ("Doubtful frame layout: %s", in.doubt().c_str()),
                        ("This is said once for these caps."));
  }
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
      convert(self, in_buffer, out_buffer, formula, &times.stages);
      times.total = Clock::now() - begin;
      report_times(self, in_buffer, times);
    } else {
      convert(self, in_buffer, out_buffer, formula, nullptr);
    }
  });
  return converted ? GST_FLOW_OK : GST_FLOW_ERROR;
}

}  // namespace

void install_streaming(GstBaseTransformClass* klass) {
  klass->sink_event = sink_event;
  klass->submit_input_buffer = submit_input_buffer;
  klass->prepare_output_buffer = prepare_output_buffer;
  klass->transform_meta = transform_meta;
  klass->before_transform = sync_controlled_properties;
  klass->transform = transform;
}

}  // namespace cudagray
