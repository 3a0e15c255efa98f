#include "element/negotiation.hpp"

#include <string>
#include <utility>

#include "element/guarded.hpp"
#include "element/state.hpp"
#include "interop/interop.hpp"
#include "pool/allocation.hpp"
#include "util/debug.hpp"

namespace cudagray {
namespace {

// Pads are linked before the start, and linking must not start CUDA to look for a GPU.
bool offers_cuda_memory(State& state) {
  std::unique_lock lock(state.mutex);
  if (state.running) {
    return is_shared(state.context);
  }
  const bool may_use_gpu = state.settings.backend != BackendChoice::kCpu;
  lock.unlock();
  return may_use_gpu && can_load_cuda_library();
}

GstCaps* transform_caps(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  return opposite_caps(*class_of(self).input_formats, direction, caps, filter,
                       offers_cuda_memory(state_of(self)))
      .release();
}

// The base class asks downstream only if we have a choice, and with no peer passes the input caps.
GstCaps* fixate_caps(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                     GstCaps* unused) {
  gst_caps_unref(unused);
  const Ref<GstCaps> ours(transform_caps(self, direction, caps, nullptr));
  const Ref<GstCaps> accepted(gst_pad_peer_query_caps(self->srcpad, ours.get()));
  return choose_caps(ours.get(), accepted.get()).release();
}

void prepare_converter(State& state) {
  const Route route{shape_of(state.in.info), state.in.location, state.out.location, state.context};
  if (!state.converter || route != state.route) {
    state.converter.reset();  // First, so that the device need not hold both sizes.
    state.converter = state.backend->make_converter(route, *state.workers);
    state.route = route;
    if (const std::string reason = state.converter->pinning_failure(); !reason.empty()) {
      state.memory_report->cannot_pin(reason.c_str());
    }
  }
}

std::string describe(const FrameFormat& format) {
  return std::string(GST_VIDEO_INFO_NAME(&format.info)) +
         (format.location == Location::kDevice ? " in CUDAMemory" : " in system memory");
}

void log_negotiation(GstBaseTransform* self, const State& state) {
  const Backend& backend = *state.backend;
  const std::string number = state.context.handle != nullptr
                                 ? " (device " + std::to_string(state.context.device_id) + ")"
                                 : "";
  GST_INFO_OBJECT(self, "backend %s on %s%s: %dx%d, %s to %s", backend.name(),
                  backend.device_name(), number.c_str(), state.in.info.width, state.in.info.height,
                  describe(state.in).c_str(), describe(state.out).c_str());
}

gboolean set_caps(GstBaseTransform* self, GstCaps* in_caps, GstCaps* out_caps) {
  return guarded(self, "prepare for these caps", [&] {
    State& state = state_of(self);
    const FrameFormat in = format_of(in_caps);  // First, so that an error names the input.
    const FrameFormat out = format_of(out_caps);
    const bool new_input = !state.converter || in != state.in;
    const bool changed = new_input || out != state.out;
    state.warned_of_layout = state.warned_of_layout && !new_input;
    state.in = in;
    state.out = out;
    prepare_converter(state);
    if (changed) {
      log_negotiation(self, state);
    }
  });
}

PoolSource pool_source_of(State& state) {
  return {state.read(&State::backend), state.read(&State::context), state.memory_report};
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
  state_of(self).output_pool_is_new = true;
  return guarded(self, "choose a buffer pool",
                 [&] { choose_output_pool(query, pool_source_of(state_of(self))); });
}

}  // namespace

void install_negotiation(GstBaseTransformClass* klass) {
  klass->transform_caps = transform_caps;
  klass->fixate_caps = fixate_caps;
  klass->set_caps = set_caps;
  klass->propose_allocation = propose_allocation;
  klass->decide_allocation = decide_allocation;
}

void move_to_context(GstBaseTransform* self, Context context) {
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

GstFlowReturn confirm_caps(GstBaseTransform* self) {
  const Ref<GstCaps> in(gst_pad_get_current_caps(self->sinkpad));
  const Ref<GstCaps> out(gst_pad_get_current_caps(self->srcpad));
  if (!in || !out) {
    return GST_FLOW_FLUSHING;  // Only a pad that is shutting down loses its caps.
  }
  return set_caps(self, in.get(), out.get()) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

}  // namespace cudagray
