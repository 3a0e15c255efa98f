#include "element/filter.hpp"

#include "element/lifecycle.hpp"
#include "element/negotiation.hpp"
#include "element/properties.hpp"
#include "element/start_gate.hpp"
#include "element/state.hpp"
#include "element/streaming.hpp"
#include "interop/interop.hpp"
#include "util/debug.hpp"

// Until the debug category exists, a level that an application sets for it has no effect.
G_DEFINE_ABSTRACT_TYPE_WITH_CODE(GstCudaGrayFilter, gst_cuda_gray_filter, GST_TYPE_BASE_TRANSFORM,
                                 cudagray::debug_category();)

namespace cudagray {

GstBaseTransformClass* base_class() {
  return static_cast<GstBaseTransformClass*>(gst_cuda_gray_filter_parent_class);
}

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

  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete &state_of(object);
    G_OBJECT_CLASS(base_class())->finalize(object);
  };
  install_properties(G_OBJECT_CLASS(klass));
  install_lifecycle(&klass->parent);
  install_negotiation(&klass->parent);
  install_streaming(&klass->parent);
}

static void gst_cuda_gray_filter_init(GstCudaGrayFilter* self) {
  self->state = new cudagray::State;
  cudagray::hold_stream_during_start(&self->parent);
  gst_base_transform_set_qos_enabled(&self->parent, TRUE);
  gst_base_transform_set_gap_aware(&self->parent, TRUE);  // Or the GAP flag would be dropped.
}
