// The element in a playing pipeline, with a streaming thread of its own.
#pragma once

#include <stdexcept>

#include "bench/frames.hpp"

// From an appsrc named "source" to a fakesink named "sink".
inline cudagray::Ref<GstElement> make_pipeline(const Setup& setup, Size size) {
  const std::string description = "appsrc name=source max-bytes=0 caps=\"" +
                                  setup.input_caps(size) + "\" ! " + setup.description + " ! " +
                                  setup.output_caps(size) +
                                  " ! fakesink name=sink sync=false async=false";
  return cudagray::Ref<GstElement>(
      GST_ELEMENT(gst_object_ref_sink(gst_parse_launch(description.c_str(), nullptr))));
}

// Each raise ends one wait, of another thread.
class Signal {
 public:
  void raise() { g_async_queue_push(queue_.get(), this); }
  void wait() { g_async_queue_pop(queue_.get()); }
  void expect() {
    if (g_async_queue_timeout_pop(queue_.get(), G_TIME_SPAN_MINUTE) == nullptr) {
      throw std::runtime_error("a pipeline has stalled");
    }
  }

 private:
  std::shared_ptr<GAsyncQueue> queue_{g_async_queue_new(), g_async_queue_unref};
};
