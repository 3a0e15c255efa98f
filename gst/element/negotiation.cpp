#include "element/negotiation.hpp"

#include "caps/downstream.hpp"
#include "caps/size.hpp"
#include "caps/transform.hpp"
#include "element/state.hpp"
#include "interop/interop.hpp"

namespace cudagray {
namespace {

// Pads are linked before the start, and linking must not start CUDA to look for a GPU.
bool offers_cuda_memory(State& state) {
  const std::optional<Hardware> running = state.hardware.get();
  return running ? is_shared(running->device.context)
                 : state.settings.get().policy.backend != Backend::kCpu && can_load_cuda_library();
}

Ref<GstCaps> caps_opposite(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                           GstCaps* filter, const Reshaping& reshaping) {
  const bool from_sink = direction == GST_PAD_SINK;
  const Ref<GstCaps> near(gst_pad_get_pad_template_caps(from_sink ? self->sinkpad : self->srcpad));
  const Ref<GstCaps> far(gst_pad_get_pad_template_caps(from_sink ? self->srcpad : self->sinkpad));
  const Abilities abilities{offers_cuda_memory(state_of(self)), state_of(self).scales, reshaping};
  return opposite_caps(direction, near.get(), far.get(), caps, filter, abilities);
}

Ref<GstCaps> choose_output_caps(GstBaseTransform* self) {
  State& state = state_of(self);
  GstCaps* input = state.input_caps.get();
  state.negotiated_for = state.frame_settings.reshaping();
  const Ref<GstCaps> ours = caps_opposite(self, GST_PAD_SINK, input, nullptr, state.negotiated_for);
  const Ref<GstCaps> accepted = caps_for_downstream(self->srcpad, ours.get());
  state.size_is_forced = has_one_size(accepted.get());
  return choose_caps(input, ours.get(), accepted.get(), state.negotiated_for);
}

}  // namespace

GstCaps* transform_caps(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  return caps_opposite(self, direction, caps, filter, state_of(self).settings.get().reshaping())
      .release();
}

// The base class asks downstream only if we have a choice, and with no peer passes the input caps.
GstCaps* fixate_caps(GstBaseTransform* self, GstPadDirection /*direction*/, GstCaps* caps,
                     GstCaps* unused) {
  gst_caps_unref(unused);
  state_of(self).input_caps.reset(gst_caps_ref(caps));
  return choose_output_caps(self).release();
}

bool outgrows_its_caps(GstBaseTransform* self) {
  State& state = state_of(self);
  const Reshaping now = state.frame_settings.reshaping();
  if (now == state.negotiated_for || !state.session) {
    return false;
  }
  // A tracker may resize its crop for every frame, which is too often for a new pixel aspect ratio.
  Reshaping resized = state.negotiated_for;
  resized.crop = resized.crop ? now.crop : std::nullopt;
  const bool only_resizes = now.crop && resized == now;
  if (only_resizes && state.size_is_forced) {
    return false;
  }
  const Ref<GstCaps> wanted = choose_output_caps(self);
  const Ref<GstCaps> current(gst_pad_get_current_caps(self->srcpad));
  if (!current || !only_resizes) {
    return !current || !gst_caps_is_equal(wanted.get(), current.get());
  }
  const Ref<GstCaps> both(
      gst_caps_merge(gst_caps_copy(wanted.get()), gst_caps_copy(current.get())));
  return !has_one_size(both.get());
}

}  // namespace cudagray
