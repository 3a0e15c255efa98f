#include "support/pipeline.hpp"

static void fail_on_error(const Ref<GstMessage>& message) {
  if (message && GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) {
    g_autoptr(GError) error = nullptr;
    g_autofree gchar* details = nullptr;
    gst_message_parse_error(message.get(), &error, &details);
    ck_abort_msg("%s: %s", error->message, details);
  }
}

Pipeline::Pipeline(const std::string& before, const std::string& after) {
  const std::string description =
      before + " ! " + element_name() + " name=gray backend=" + suite_backend() + " ! " + after;
  GError* error = nullptr;
  GstElement* pipeline = gst_parse_launch(description.c_str(), &error);
  if (error != nullptr) {
    ck_abort_msg("%s", error->message);
  }
  pipeline_.reset(GST_ELEMENT(gst_object_ref_sink(pipeline)));
}

Pipeline::~Pipeline() { gst_element_set_state(get(), GST_STATE_NULL); }

Ref<GstElement> Pipeline::element(const char* name) const {
  return Ref<GstElement>(gst_bin_get_by_name(GST_BIN(get()), name));
}

Ref<GstPad> Pipeline::pad(const char* element_name, const char* pad_name) const {
  return Ref<GstPad>(gst_element_get_static_pad(element(element_name).get(), pad_name));
}

void Pipeline::set_state(GstState state) const {
  gst_element_set_state(get(), state);
  fail_unless_equals_int(gst_element_get_state(get(), nullptr, nullptr, GST_CLOCK_TIME_NONE),
                         GST_STATE_CHANGE_SUCCESS);
}

void Pipeline::wait_for(GstMessageType type) const {
  fail_on_error(Ref<GstMessage>(gst_bus_timed_pop_filtered(
      GST_ELEMENT_BUS(get()), GST_CLOCK_TIME_NONE, GstMessageType(type | GST_MESSAGE_ERROR))));
}

void Pipeline::expect_no_error() const {
  fail_on_error(Ref<GstMessage>(gst_bus_pop_filtered(GST_ELEMENT_BUS(get()), GST_MESSAGE_ERROR)));
}

void Pipeline::keep_first(const char* element_name, const char* pad_name,
                          Ref<GstBuffer>& slot) const {
  const auto keep = [](GstPad*, GstPadProbeInfo* info, gpointer into) {
    static_cast<Ref<GstBuffer>*>(into)->reset(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info)));
    return GST_PAD_PROBE_REMOVE;
  };
  gst_pad_add_probe(pad(element_name, pad_name).get(), GST_PAD_PROBE_TYPE_BUFFER, keep, &slot,
                    nullptr);
}

void Pipeline::run() const {
  gst_element_set_state(get(), GST_STATE_PLAYING);
  wait_for_eos();
  set_state(GST_STATE_NULL);
}

std::pair<Ref<GstBuffer>, Ref<GstBuffer>> run_between(const std::string& before,
                                                      const std::string& after) {
  std::pair<Ref<GstBuffer>, Ref<GstBuffer>> seen;
  const Pipeline pipeline(before, after);
  pipeline.keep_first("gray", "sink", seen.first);
  pipeline.keep_first("gray", "src", seen.second);
  pipeline.run();
  return seen;
}
