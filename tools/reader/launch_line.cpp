#include "reader/launch_line.hpp"

#include "reader/errors.hpp"

namespace cudagray {

constexpr char kEnd[] = "the-raw-video-input";

LaunchLine::LaunchLine(Pipeline& pipeline, GrayChain& chain, const std::string& description,
                       const ReadOptions& options)
    : pipeline_(pipeline), chain_(chain) {
  // The parser links a pad that comes later, as decodebin's do, if its caps suit this filter.
  const std::string line =
      text_of(description, " ! capsfilter name=", kEnd, " caps=\"video/x-raw; video/x-bayer",
              options.sets("backend", "cpu") ? "" : "; video/x-raw(memory:CUDAMemory)", "\"");
  g_autoptr(GError) error = nullptr;
  GstElement* bin = gst_parse_bin_from_description_full(line.c_str(), FALSE, nullptr,
                                                        GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (bin == nullptr) {
    throw Failure(error->message, g_error_matches(error, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK)
                                      ? "; a pipeline must end in raw video, with no sink"
                                      : "");
  }
  pipeline.adopt(bin);
  const Ref<GstElement> end(gst_bin_get_by_name(GST_BIN(bin), kEnd));
  if (!end) {
    throw Failure("a quote or a bracket is not closed");
  }
  GstPad* pad =
      gst_ghost_pad_new("src", Ref<GstPad>(gst_element_get_static_pad(end.get(), "src")).get());
  gst_element_add_pad(bin, pad);
  const auto probe = +[](GstPad* pad, GstPadProbeInfo* info, gpointer self) {
    return static_cast<LaunchLine*>(self)->take(pad, GST_PAD_PROBE_INFO_EVENT(info));
  };
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, probe, this, nullptr);
}

GstPadProbeReturn LaunchLine::take(GstPad* pad, GstEvent* event) try {
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
    throw Failure("it ends without a frame");
  }
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) {
    return GST_PAD_PROBE_OK;
  }
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  gst_pad_link_full(pad, chain_.complete(caps, GST_VIDEO_ORIENTATION_IDENTITY).get(),
                    GST_PAD_LINK_CHECK_NOTHING);
  return GST_PAD_PROBE_REMOVE;
} catch (const std::exception& error) {
  pipeline_.fail(error.what());
  return GST_PAD_PROBE_REMOVE;
}

}  // namespace cudagray
