// Owners of one reference to a GStreamer object.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace cudagray {

struct Unref {
  void operator()(gpointer object) const { gst_object_unref(object); }
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstContext* context) const { gst_context_unref(context); }
  void operator()(GstEvent* event) const { gst_event_unref(event); }
  void operator()(GstMemory* memory) const { gst_memory_unref(memory); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
};

template <typename Object>
using Ref = std::unique_ptr<Object, Unref>;

template <typename Object>
Ref<Object> new_object(GType type) {
  return Ref<Object>(static_cast<Object*>(gst_object_ref_sink(g_object_new(type, nullptr))));
}

}  // namespace cudagray
