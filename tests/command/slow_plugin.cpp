// A plugin that takes 3 s to load, as nvcodec does while it tries a busy GPU. Its H.264 decoder has
// no pads, so decodebin goes on to the next one.
#include <gst/gst.h>

#define PACKAGE "slow"

namespace {

void set_up_class(gpointer type, gpointer) {
  g_autoptr(GstCaps) caps = gst_caps_new_empty_simple("video/x-h264");
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(type), gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type), "Slow", "Codec/Decoder/Video",
                                        "Decodes nothing", "gst-cuda-gray");
}

gboolean load(GstPlugin* plugin) {
  g_printerr("slow plugin loads\n");
  g_usleep(gulong{3} * G_USEC_PER_SEC);
  const GType type =
      g_type_register_static_simple(GST_TYPE_ELEMENT, "SlowDecoder", sizeof(GstElementClass),
                                    set_up_class, sizeof(GstElement), nullptr, GTypeFlags{});
  return gst_element_register(plugin, "slowdec", GST_RANK_PRIMARY + 100, type);
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, slow, "Loads slowly", load, "1", "unknown",
                  PACKAGE, "unknown")
