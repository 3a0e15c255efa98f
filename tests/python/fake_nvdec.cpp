// A decoder with the name, class and caps of GStreamer 1.22's nvh264dec, which counts how often it
// is tried. It has no pads, so decodebin goes on to the next one.
#include <gst/gst.h>

#include <atomic>

namespace {

std::atomic<int> tries = 0;

void set_up_class(gpointer type, gpointer) {
  g_autoptr(GstCaps) caps =
      gst_caps_from_string("video/x-h264, stream-format=byte-stream, alignment=au");
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(type), gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type), "Fake NVDEC",
                                        "Codec/Decoder/Video/Hardware", "Decodes nothing", "Tests");
}

gboolean load(GstPlugin* plugin) {
  const GType type = g_type_register_static_simple(
      GST_TYPE_ELEMENT, "FakeNvdec", sizeof(GstElementClass), set_up_class, sizeof(GstElement),
      [](GTypeInstance*, gpointer) { ++tries; }, GTypeFlags{});
  return gst_element_register(plugin, "nvh264dec", GST_RANK_PRIMARY, type);
}

}  // namespace

// Since the last call. The first adds the decoder to the registry.
extern "C" int fake_nvdec_tries() {
  [[maybe_unused]] static const gboolean added = gst_plugin_register_static(
      GST_VERSION_MAJOR, GST_VERSION_MINOR, "nvcodec", "Fake", load, "1", "unknown", "", "", "");
  return tries.exchange(0);
}
