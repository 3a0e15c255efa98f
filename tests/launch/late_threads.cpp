// A plugin for gst-launch-1.0 that makes its threads late at the start, as a busy machine does now
// and then. docs/troubleshooting.md says what can go wrong.
#include <gst/base/gstbasesink.h>
#include <gst/gst.h>

#include <thread>

namespace {

constexpr gulong kDelayMicroseconds = 200'000;

GThread* main_thread = nullptr;
std::jthread sound_thread;
decltype(GstElementClass::post_message) real_post_message = nullptr;
decltype(GstElementClass::set_state) real_set_state = nullptr;

// Early errors come before the main loop runs.
GstStateChangeReturn set_state(GstElement* pipeline, GstState state) {
  if (state == GST_STATE_NULL && sound_thread.joinable()) {
    sound_thread.join();
  }
  const GstStateChangeReturn result = real_set_state(pipeline, state);
  if (state == GST_STATE_PAUSED) {
    g_usleep(kDelayMicroseconds);
  }
  return result;
}

gboolean post_message(GstElement* element, GstMessage* message) {
  // decodebin reports after the sink, as it can from the thread of a sound track.
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ASYNC_DONE &&
      g_str_equal(G_OBJECT_TYPE_NAME(element), "GstDecodeBin")) {
    sound_thread = std::jthread([=] {
      g_usleep(2 * kDelayMicroseconds);
      real_post_message(element, message);
    });
    return TRUE;
  }
  // GLib drops a deep-notify while another thread emits it for a property of the same name.
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_PROPERTY_NOTIFY && GST_IS_PAD(message->src)) {
    gst_message_unref(message);
    return TRUE;
  }
  // The stream outlasts the delay below, however short it is.
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS && GST_IS_BASE_SINK(element)) {
    g_usleep(2 * kDelayMicroseconds);
  }
  GstState state = GST_STATE_VOID_PENDING;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_STATE_CHANGED && GST_IS_PIPELINE(message->src)) {
    gst_message_parse_state_changed(message, nullptr, &state, nullptr);
  }
  const gboolean posted = real_post_message(element, message);
  // This leaves the main thread time to reach PLAYING.
  if (state == GST_STATE_PAUSED && g_thread_self() != main_thread) {
    g_usleep(kDelayMicroseconds);
  }
  return posted;
}

gboolean plugin_init(GstPlugin*) {
  main_thread = g_thread_self();
  auto* pipeline = GST_ELEMENT_CLASS(g_type_class_ref(GST_TYPE_PIPELINE));
  real_set_state = pipeline->set_state;
  pipeline->set_state = set_state;
  // Sinks inherit this, and GstBin chains up to it before its own bookkeeping.
  auto* element = GST_ELEMENT_CLASS(g_type_class_ref(GST_TYPE_ELEMENT));
  real_post_message = element->post_message;
  element->post_message = post_message;
  return TRUE;
}

}  // namespace

#define PACKAGE "gst-cuda-gray"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, latethreads, "Delays threads for tests",
                  plugin_init, "1", "LGPL", PACKAGE, "Unknown package origin")
