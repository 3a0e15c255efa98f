#include "reader/decoder.hpp"

#include "reader/codecs.hpp"
#include "reader/errors.hpp"
#include "reader/h264_range.hpp"
#include "reader/packages.hpp"

namespace cudagray {
namespace {

enum { kTryFactory = 0, kSkipFactory = 2 };  // GstAutoplugSelectResult has no header.

std::string_view type_of(const GstCaps* caps) {
  return gst_caps_get_size(caps) > 0 ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
}

bool is_decoded_video(const GstCaps* caps) {
  return type_of(caps) == "video/x-raw" || type_of(caps) == "video/x-bayer";
}

bool may_hold_video(const GstCaps* caps) {
  const std::string_view type = type_of(caps);
  if (type == "application/x-rtp") {
    const char* media = gst_structure_get_string(gst_caps_get_structure(caps, 0), "media");
    return media == nullptr || g_str_equal(media, "video");
  }
  return type == "audio/x-m4a" || !(type.starts_with("audio/") || type.starts_with("sub") ||
                                    type.starts_with("text/") || type.starts_with("meta/"));
}

}  // namespace

// A method as the handler of a signal. No exception may pass through GStreamer's C.
template <typename Result, typename... Arguments, Result (Decoder::*method)(Arguments...)>
struct Decoder::Handler<method> {
  static Result call(GstElement*, Arguments... arguments, Decoder* self) {
    try {
      return (self->*method)(arguments...);
    } catch (const std::exception& error) {
      self->pipeline_.fail(error.what());
      return Result();
    }
  }
};

template <auto method>
void Decoder::connect(GstElement* element, const char* signal) {
  g_signal_connect(element, signal, G_CALLBACK(Handler<method>::call), this);
}

Decoder::Decoder(Pipeline& pipeline, GrayChain& chain, const Input& input, ByteStream* piped,
                 const Container& container, const ReadOptions& options)
    : pipeline_(pipeline),
      chain_(chain),
      input_(input),
      piped_(piped),
      container_(container),
      options_(options) {
  // With async-handling, and a sink that does not preroll, the pipeline would spin until it starts.
  GstElement* bin = pipeline.add("uridecodebin", {{"caps", "video/x-raw(ANY); video/x-bayer"}});
  g_object_set(bin, "uri", piped != nullptr ? "appsrc://" : input.uri().c_str(), nullptr);
  connect<&Decoder::set_up_source>(bin, "source-setup");
  connect<&Decoder::set_up_element>(bin, "deep-element-added");
  connect<&Decoder::should_decode>(bin, "autoplug-continue");
  connect<&Decoder::select_decoder>(bin, "autoplug-select");
  if (options.on_device) {
    connect<&Decoder::prefer_nvdec>(bin, "autoplug-sort");
  }
  connect<&Decoder::note_unknown_type>(bin, "unknown-type");
  connect<&Decoder::take_stream>(bin, "pad-added");
  connect<&Decoder::require_video>(bin, "no-more-pads");
}

Decoder::~Decoder() {
  if (piped_ != nullptr) {
    piped_->close();
  }
  pipeline_.stop();
}

bool Decoder::source_has_size() const {
  gint64 bytes = 0;
  return gst_element_query_duration(source_, GST_FORMAT_BYTES, &bytes) && bytes > 0;
}

void Decoder::set_up_source(GstElement* source) {
  source_ = source;
  if (input_.kind == Input::Kind::kCamera) {
    g_object_set(source, "device", input_.name.c_str(), nullptr);
  } else if (piped_ != nullptr) {
    connect<&Decoder::feed>(source, "need-data");
  } else if (input_.kind == Input::Kind::kFile) {
    const auto take = +[](GstPad*, GstPadProbeInfo* probe, gpointer self) {
      probe->data = static_cast<Decoder*>(self)->take_bytes(GST_PAD_PROBE_INFO_BUFFER(probe));
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(GST_BASE_SRC_PAD(source), GST_PAD_PROBE_TYPE_BUFFER, take, this, nullptr);
  }
}

GstBuffer* Decoder::take_bytes(GstBuffer* buffer) {
  pipeline_.note_work();  // A file has an end, so one that is still being read is not silent.
  const auto& [offset, bytes] = container_.patch;
  if (!bytes.empty() && buffer->offset <= offset && offset + bytes.size() <= buffer->offset_end) {
    buffer = gst_buffer_make_writable(buffer);
    gst_buffer_fill(buffer, offset - buffer->offset, bytes.data(), bytes.size());
  }
  return buffer;
}

void Decoder::feed(guint) {
  if (piped_->hold(1, {.seconds = 0})) {  // The wait for a frame keeps the time.
    // avidemux takes one step through its header for each buffer, so the first ones are small.
    const std::size_t size = std::min(piped_->held.size(), 1024 + fed_ / 4);
    gst_app_src_push_buffer(GST_APP_SRC(source_), gst_buffer_new_memdup(piped_->held.data(), size));
    piped_->held.erase(0, size);
    fed_ += size;
  } else {
    gst_app_src_end_of_stream(GST_APP_SRC(source_));
  }
}

void Decoder::set_up_element(GstBin*, GstElement* element) {
  correct_codec(element, pipeline_);
  if (container_.is_y4m && g_str_equal(G_OBJECT_TYPE_NAME(element), "GstDecodeBin")) {
    gst_util_set_object_arg(G_OBJECT(element), "sink-caps", "application/x-yuv4mpeg, y4mversion=2");
  }
  if (GST_IS_BIN(element) || !is_of_class(gst_element_get_factory(element), "Decoder")) {
    return;
  }
  if (container_.segments_end_early) {
    open_segment_ends(element);
  }
  // A decoder holds tags back until it has announced its frames, when the chain is already made.
  const auto note = +[](GstPad* pad, GstPadProbeInfo* probe, gpointer self) {
    static_cast<Decoder*>(self)->note_orientation(pad, GST_PAD_PROBE_INFO_EVENT(probe));
    return GST_PAD_PROBE_OK;
  };
  if (Ref<GstPad> pad{gst_element_get_static_pad(element, "sink")}) {
    gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, note, this, nullptr);
    const std::lock_guard lock(mutex_);
    decoder_pad_ = std::move(pad);
  }
}

void Decoder::note_orientation(GstPad* pad, GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_TAG) {
    return;
  }
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event, &tags);
  if (GstVideoOrientationMethod method{}; gst_video_orientation_from_tag(tags, &method)) {
    const std::string stream = take_text(gst_pad_get_stream_id(pad));
    const std::lock_guard lock(mutex_);
    orientations_[stream] = method;
  }
}

gboolean Decoder::should_decode(GstPad*, GstCaps* caps) {
  // A camera's JPEG has a frame rate, and one in a container is not the first type.
  if (is_first_type_.exchange(false) && input_.kind == Input::Kind::kStream &&
      type_of(caps).starts_with("image/") &&
      !gst_structure_has_field(gst_caps_get_structure(caps, 0), "framerate")) {
    found_picture_ = true;
    throw Failure("it is a picture");
  }
  // The parser may take the headers out of the caps. For the host, NVDEC is not worth its start.
  if (options_.on_device && type_of(caps) == "video/x-h264" &&
      !gst_structure_has_field(gst_caps_get_structure(caps, 0), "parsed")) {
    const std::lock_guard lock(mutex_);
    h264_is_limited_ = h264_is_limited_.value_or(true) &&
                       headers_show_limited_range(gst_caps_get_structure(caps, 0));
  }
  return may_hold_video(caps);
}

// By rank, libav can come first. Parsers stay ahead of all decoders.
GValueArray* Decoder::prefer_nvdec(GstPad*, GstCaps*, GValueArray* factories) {
  const auto compare = +[](gconstpointer one, gconstpointer other) {
    const auto place = [](gconstpointer value) {
      auto* factory = GST_ELEMENT_FACTORY(g_value_get_object(static_cast<const GValue*>(value)));
      return is_of_class(factory, "Decoder") && !gpu_of_nvdec(factory) ? 1 : 0;
    };
    return place(one) - place(other);
  };
  // The signal has no other type. Its sort is stable.
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  return g_value_array_sort(g_value_array_copy(factories), compare);
  G_GNUC_END_IGNORE_DEPRECATIONS
}

int Decoder::select_decoder(GstPad*, GstCaps* caps, GstElementFactory* factory) {
  std::unique_lock lock(mutex_);
  const bool h264_is_limited = h264_is_limited_.value_or(false);
  lock.unlock();
  const std::optional<std::string> gpu = gpu_of_nvdec(factory);
  const bool is_elsewhere = gpu && options_.properties.contains("cuda-device-id") &&
                            !options_.sets("cuda-device-id", *gpu);
  if (is_of_class(factory, "Hardware") && (options_.sets("backend", "cpu") || is_elsewhere ||
                                           !suits_any_decoder(caps, h264_is_limited))) {
    return kSkipFactory;
  }
  pipeline_.load(factory);
  return kTryFactory;
}

void Decoder::note_unknown_type(GstPad*, GstCaps* caps) {
  const std::string type(type_of(caps));
  const std::string advice = advice_for(type);
  // A track of data, such as a camera's telemetry, needs no decoder.
  if (!advice.empty() || type.starts_with("video/")) {
    const std::lock_guard lock(mutex_);
    missing_ = "no decoder for " + describe_stream(caps) + advice;
  }
}

void Decoder::take_stream(GstPad* pad) {
  const Ref<GstCaps> caps(gst_pad_get_current_caps(pad));
  const std::lock_guard lock(mutex_);
  if (caps && is_decoded_video(caps.get()) &&
      !(chain_pad_ && gst_pad_is_linked(chain_pad_.get()))) {
    link_video(pad, caps.get());
  } else if (!caps && is_decoded_video(Ref<GstCaps>(gst_pad_query_caps(pad, nullptr)).get())) {
    // A source of raw frames chooses its caps only when it runs.
    has_video_ = true;
    const auto take = +[](GstPad* pad, GstPadProbeInfo* probe, gpointer self) {
      const GstEventType type = GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(probe));
      if (type == GST_EVENT_EOS) {  // A decoder that fails as it drains posts no error.
        static_cast<Decoder*>(self)->pipeline_.fail("it ends without a frame");
      }
      if (type != GST_EVENT_CAPS) {
        return GST_PAD_PROBE_OK;
      }
      Handler<&Decoder::take_stream>::call(nullptr, pad, static_cast<Decoder*>(self));
      return GST_PAD_PROBE_REMOVE;
    };
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, take, this, nullptr);
  } else {
    GstElement* sink = pipeline_.add("fakesink", {{"async", "false"}});
    gst_element_sync_state_with_parent(sink);
    gst_pad_link(pad, GST_BASE_SINK_PAD(sink));
  }
}

// Also for a stream that takes the place of the last, as in chained Ogg or a new TS programme.
void Decoder::link_video(GstPad* pad, const GstCaps* caps) {
  has_video_ = true;
  if (!chain_pad_) {
    for (guint index = 0;
         const Ref<GstEvent> tag{gst_pad_get_sticky_event(pad, GST_EVENT_TAG, index)}; ++index) {
      note_orientation(pad, tag.get());
    }
    chain_pad_ = chain_.complete(caps, orientations_[take_text(gst_pad_get_stream_id(pad))]);
  }
  // If the chain does not take the frames, negotiation says why.
  gst_pad_link_full(pad, chain_pad_.get(), GST_PAD_LINK_CHECK_NOTHING);
}

std::string Decoder::explain(const std::string& cause) const {
  const std::lock_guard lock(mutex_);
  if (chain_pad_) {
    return cause;
  }
  if (input_.kind == Input::Kind::kStream && is_first_type_ && cause.ends_with("error (-5))")) {
    return "the connection failed before any data came";  // souphttpsrc does not say so.
  }
  if (!missing_.empty()) {
    return missing_;
  }
  const Ref<GstCaps> caps(decoder_pad_ ? gst_pad_get_current_caps(decoder_pad_.get()) : nullptr);
  if (!caps) {
    return cause;
  }
  return "the decoder cannot give its " + describe_stream(caps.get()) + ": " +
         (cause.find("not-negotiated") != cause.npos ? "GStreamer has no such pixel format"
                                                     : cause);
}

void Decoder::require_video() {
  if (!has_video_) {
    throw Failure(container_.has_video_track
                      ? "GStreamer skips its video, which lasts under a fifth of the file"
                      : "it holds no picture or video");
  }
}

}  // namespace cudagray
