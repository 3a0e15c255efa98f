#include "reader/codecs.hpp"

#include <gst/base/base.h>
#include <gst/pbutils/pbutils.h>

#include <cstring>

#include "reader/caps.hpp"
#include "reader/owners.hpp"
#include "util/format_error.hpp"

namespace cudagray {
namespace {

bool is_h264_or_h265(const GstStructure* caps) {
  return gst_structure_has_name(caps, "video/x-h264") ||
         gst_structure_has_name(caps, "video/x-h265");
}

// qtdemux 1.22 calls every range limited. A parser states the stream's own, if its input has none.
void before_parser(GstElement*, GstStructure* caps, Pipeline&) {
  GstVideoColorimetry stated{};
  gst_video_colorimetry_from_string(&stated, gst_structure_get_string(caps, "colorimetry"));
  if (stated.range != GST_VIDEO_COLOR_RANGE_0_255) {
    gst_structure_remove_field(caps, "colorimetry");
  }
}

// Grey is full range unless it is described, as FFmpeg writes it. The range's flag tells nothing,
// because x265 writes "limited" when it is given none.
void before_decoder(GstElement*, GstStructure* caps, Pipeline&) {
  if (says(caps, "chroma-format", "4:0:0") && !gst_structure_has_field(caps, "colorimetry")) {
    gst_structure_set(caps, "colorimetry", G_TYPE_STRING, "1:4:0:0", nullptr);
  }
}

void before_libav(GstElement* decoder, GstStructure* caps, Pipeline& pipeline) {
  if (is_h264_or_h265(caps) && !gst_structure_has_field(caps, "parsed")) {
    before_parser(decoder, caps, pipeline);  // There is none without gst-plugins-bad.
  }
  // Rendering directly copies each reference frame to new memory, which is slower than a copy into
  // a pool. Into a format that GStreamer lacks, such as 12-bit mono, it crashes or hangs.
  g_object_set(decoder, "direct-rendering", FALSE, nullptr);
}

// Until GStreamer 1.24, it drops the frames that it holds when the caps change. This drains it.
void before_nvdec(GstElement* decoder, GstStructure* caps, Pipeline&) {
  GstPad* pad = GST_VIDEO_DECODER_SINK_PAD(decoder);
  const Ref<GstCaps> old(gst_pad_get_current_caps(pad));
  if (old && !gst_structure_is_equal(gst_caps_get_structure(old.get(), 0), caps)) {
    gst_pad_send_event(pad, gst_video_event_new_still_frame(TRUE));
  }
}

// JPEG is full range, whatever a container or v4l2src says by default.
void before_jpegdec(GstElement*, GstStructure* caps, Pipeline&) {
  gst_structure_remove_field(caps, "colorimetry");
}

void after_pngdec(GstElement*, GstStructure* caps, Pipeline& pipeline) {
  if (says(caps, "format", "ARGB64")) {
    pipeline.fail("pngdec garbles a video's 16-bit colour frames");
    gst_structure_remove_field(caps, "format");  // So that none is converted.
  }
}

// V4L2 calls all but RGB limited by default, yet a mono sensor's samples span the whole range.
void after_v4l2src(GstElement*, GstStructure* caps, Pipeline&) {
  if (says(caps, "format", "GRAY8") || says(caps, "format", "GRAY16_LE") ||
      says(caps, "format", "GRAY16_BE")) {
    gst_structure_remove_field(caps, "colorimetry");
  }
}

// Since GStreamer 1.24 it offers DMA buffers first, and decodebin would accept anything.
void ask_for_system_memory(GstElement* camera) {
  const auto answer = +[](GstPad* pad, GstPadProbeInfo* probe, gpointer) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(probe);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) {
      return GST_PAD_PROBE_OK;
    }
    const auto is_readable = +[](GstCapsFeatures* features, GstStructure*, gpointer) {
      return gboolean{!gst_caps_features_contains(features, "memory:DMABuf")};
    };
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    const Ref<GstCaps> caps(gst_caps_make_writable(gst_pad_query_caps(pad, filter)));
    gst_caps_filter_and_map_in_place(caps.get(), is_readable, nullptr);
    gst_query_set_caps_result(query, caps.get());
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(GST_BASE_SRC_PAD(camera), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, nullptr,
                    nullptr);
}

// `act` sees, and may change, all caps that reach one of the element's pads.
template <void (*act)(GstElement*, GstStructure*, Pipeline&)>
void on_caps(GstElement* element, const char* pad_name, Pipeline& pipeline) {
  const auto rewrite = +[](GstPad* pad, GstPadProbeInfo* probe, gpointer pipeline) {
    if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(probe)) == GST_EVENT_CAPS) {
      const Ref<GstEvent> event(GST_PAD_PROBE_INFO_EVENT(probe));
      GstCaps* stated = nullptr;
      gst_event_parse_caps(event.get(), &stated);
      const Ref<GstCaps> caps(gst_caps_copy(stated));
      act(GST_PAD_PARENT(pad), gst_caps_get_structure(caps.get(), 0),
          *static_cast<Pipeline*>(pipeline));
      probe->data = gst_event_new_caps(caps.get());
    }
    return GST_PAD_PROBE_OK;
  };
  if (const Ref<GstPad> pad{gst_element_get_static_pad(element, pad_name)}) {
    gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, rewrite, &pipeline, nullptr);
  }
}

}  // namespace

void correct_codec(GstElement* element, Pipeline& pipeline) {
  GstElementFactory* factory = gst_element_get_factory(element);
  if (is_of_class(factory, "Parser")) {
    on_caps<before_parser>(element, "sink", pipeline);
  } else if (is_of_class(factory, "Decoder")) {
    on_caps<before_decoder>(element, "sink", pipeline);
    const std::string_view name = GST_OBJECT_NAME(factory);
    if (name.starts_with("avdec_") && is_of_class(factory, "Video")) {
      on_caps<before_libav>(element, "sink", pipeline);
    } else if (g_type_is_a(G_OBJECT_TYPE(element), g_type_from_name("GstNvDec"))) {
      on_caps<before_nvdec>(element, "sink", pipeline);
    } else if (name == "pngdec") {
      on_caps<after_pngdec>(element, "src", pipeline);
    } else if (name == "jpegdec") {
      on_caps<before_jpegdec>(element, "sink", pipeline);
      // Its default is up to 5 levels from what viewers show.
      gst_util_set_object_arg(G_OBJECT(element), "idct-method", "islow");
    }
  } else if (g_str_equal(G_OBJECT_TYPE_NAME(element), "GstV4l2Src")) {
    ask_for_system_memory(element);
    on_caps<after_v4l2src>(element, "src", pipeline);
  }
}

void open_segment_ends(GstElement* decoder) {
  const auto rewrite = +[](GstPad*, GstPadProbeInfo* probe, gpointer) {
    if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(probe)) == GST_EVENT_SEGMENT) {
      const Ref<GstEvent> event(GST_PAD_PROBE_INFO_EVENT(probe));
      GstSegment segment;
      gst_event_copy_segment(event.get(), &segment);
      segment.stop = GST_CLOCK_TIME_NONE;
      probe->data = gst_event_new_segment(&segment);
    }
    return GST_PAD_PROBE_OK;
  };
  if (const Ref<GstPad> pad{gst_element_get_static_pad(decoder, "sink")}) {
    gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, rewrite, nullptr, nullptr);
  }
}

std::string describe_stream(const GstCaps* caps) {
  gst_pb_utils_init();
  const Ref<GstCaps> fixed(gst_caps_fixate(gst_caps_copy(caps)));
  const std::string codec = take_text(gst_pb_utils_get_codec_description(fixed.get()));
  const GstStructure* stream = gst_caps_get_structure(fixed.get(), 0);
  const char* chroma = gst_structure_get_string(stream, "chroma-format");
  guint bits = 0;
  return chroma != nullptr && gst_structure_get_uint(stream, "bit-depth-luma", &bits)
             ? text_of(bits, "-bit ", g_str_equal(chroma, "4:0:0") ? "mono" : chroma, " ", codec)
             : codec;
}

bool suits_any_decoder(const GstCaps* caps, bool h264_is_limited) {
  const GstStructure* stream = gst_caps_get_structure(caps, 0);
  return is_h264_or_h265(stream) && says(stream, "chroma-format", "4:2:0") &&
         !says(stream, "coded-picture-structure", "field") &&
         (gst_structure_has_field(stream, "colorimetry") ||
          (h264_is_limited && gst_structure_has_name(stream, "video/x-h264")));
}

// The first GPU's is named as in nvh264dec, and the others' as in nvh264device1dec.
std::optional<std::string> gpu_of_nvdec(GstElementFactory* factory) {
  if (g_strcmp0(gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory)), "nvcodec") != 0) {
    return std::nullopt;
  }
  const char* device = std::strstr(GST_OBJECT_NAME(factory), "device");
  return text_of(device != nullptr ? g_ascii_strtoll(device + std::strlen("device"), nullptr, 10)
                                   : 0);
}

}  // namespace cudagray
