#include "native/pipeline.hpp"

#include <gst/app/app.h>
#include <gst/video/video.h>

#include <atomic>
#include <mutex>

#include "util/refs.hpp"

namespace cudagray {
namespace {

constexpr char kEnd[] = "the-raw-video-input";
constexpr int kMapCuda = GST_MAP_FLAG_LAST << 1;  // GST_MAP_CUDA, whose header is optional.
constexpr int kPollsPerSecond = 25;
// Frames can be on their way when an error is posted. Most elements send an end behind them.
constexpr int kPollsAfterAnError = 2 * kPollsPerSecond;
constexpr int kMostWarnings = 5;

// The package's own, unless the application has loaded one already.
void load_plugin(const std::string& file) {
  static std::mutex loading;  // The type is there before the elements are.
  const std::lock_guard lock(loading);
  g_autoptr(GError) error = nullptr;
  if (!gst_init_check(nullptr, nullptr, &error)) {
    throw Failure("GStreamer does not start: ", error->message);
  }
  if (g_type_from_name("GstCudaGrayFilter") == 0 &&
      !Ref<GstPlugin>(gst_plugin_load_file(file.c_str(), &error))) {
    throw Failure("cannot load the plugin: ", error->message);
  }
}

// The debug text often holds the real cause, on the line after the one that locates the code.
std::string cause_in(GstMessage* message, decltype(gst_message_parse_error)* parse) {
  g_autoptr(GError) error = nullptr;
  g_autofree gchar* debug = nullptr;
  parse(message, &error, &debug);
  std::string cause = error->message;
  if (cause.ends_with('.')) {
    cause.pop_back();
  }
  g_auto(GStrv) lines = g_strsplit(debug != nullptr ? debug : "", "\n", 3);
  if (g_strv_length(lines) > 1 && *lines[1] != '\0' && cause.find(lines[1]) == std::string::npos) {
    cause += text_of(" (", lines[1], ")");
  }
  return cause;
}

// With a size asked for, pixels become square.
std::string gray_caps(const ReadOptions& options, const PixelFormat& format) {
  const std::string fields =
      text_of(",interlace-mode=progressive,format=", format.name,
              options.width != 0 ? text_of(",width=", options.width) : "",
              options.height != 0 ? text_of(",height=", options.height) : "",
              options.width != 0 || options.height != 0 ? ",pixel-aspect-ratio=1/1" : "");
  return (options.device_id && HAVE_CUDA_MEMORY ? "video/x-raw(memory:CUDAMemory)"
                                                : "video/x-raw") +
         fields;
}

// Floats are made later, of grey that is as deep as this input needs.
const PixelFormat& gray_format_for(const GstStructure* input, const ReadOptions& options) {
  if (!options.format().is_float) {
    return options.format();
  }
  const char* name = gst_structure_get_string(input, "format");
  if (const PixelFormat* format = find_format(name != nullptr ? name : "")) {
    return Conversion::of({format, 1, 1}, {&options.format(), 1, 1}, options).gray_depth() > 8
               ? kGray16
               : kGray8;
  }
  const GstVideoFormatInfo* info =
      gst_video_format_get_info(gst_video_format_from_string(name != nullptr ? name : ""));
  return info->depth[0] > 8 ? kGray16 : kGray8;
}

GstVideoOrientationMethod direction_of(Turn turn) {
  constexpr GstVideoOrientationMethod kMirrored[] = {
      GST_VIDEO_ORIENTATION_HORIZ, GST_VIDEO_ORIENTATION_UL_LR, GST_VIDEO_ORIENTATION_VERT,
      GST_VIDEO_ORIENTATION_UR_LL};
  return turn.mirrors ? kMirrored[turn.quarters] : GstVideoOrientationMethod(turn.quarters);
}

Pipeline::Picture picture_on(GstPad* pad) {
  const Ref<GstCaps> caps(gst_pad_get_current_caps(pad));
  Pipeline::Picture picture;
  int wide = 1;
  int high = 1;
  if (caps) {
    gst_structure_get(gst_caps_get_structure(caps.get(), 0), "width", G_TYPE_INT,
                      &picture.size.width, "height", G_TYPE_INT, &picture.size.height,
                      "pixel-aspect-ratio", GST_TYPE_FRACTION, &wide, &high, nullptr);
  }
  picture.pixel_aspect = wide > 0 ? double(wide) / high : 1;
  return picture;
}

GQuark input_quark() { return g_quark_from_static_string("cudagray-input"); }

// It goes with the grey, as the input's caps may change while that waits in the sink.
GstPadProbeReturn note_input(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer sink_pad) {
  gst_mini_object_set_qdata(
      GST_MINI_OBJECT(info->data), input_quark(),
      new Pipeline::Picture(picture_on(GST_PAD(sink_pad))),
      [](gpointer picture) { delete static_cast<Pipeline::Picture*>(picture); });
  return GST_PAD_PROBE_OK;
}

class LaunchLine final : public Pipeline {
 public:
  LaunchLine(const std::string& plugin, const std::string& description, const ReadOptions& options)
      : options_(options), device_id_(HAVE_CUDA_MEMORY ? options.device_id : std::nullopt) {
    try {
      load_plugin(plugin);
      add_our_elements(options);
      add_the_users(description, options);
      play();
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }

  ~LaunchLine() override {
    drop_frame();
    if (!pipeline_) {
      return;
    }
    // rtspsrc waits for its thread, which a full jitter buffer holds until it is flushed.
    const auto flush = +[](const GValue* buffer, gpointer) {
      const Ref<GstPad> pad(
          gst_element_get_static_pad(GST_ELEMENT(g_value_get_object(buffer)), "sink"));
      gst_pad_send_event(pad.get(), gst_event_new_flush_start());
    };
    g_autoptr(GstIterator) buffers =
        gst_bin_iterate_all_by_element_factory_name(GST_BIN(pipeline_.get()), "rtpjitterbuffer");
    gst_iterator_foreach(buffers, flush, nullptr);
    gst_element_set_state(sink_.get(), GST_STATE_NULL);
    gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
  }

  Pulled pull() noexcept override {
    drop_frame();
    Pulled pulled;
    pulled.is_live = is_live_;
    GstAppSink* sink = GST_APP_SINK(sink_.get());
    if (sink != nullptr) {
      sample_.reset(gst_app_sink_try_pull_sample(sink, GST_SECOND / kPollsPerSecond));
    }
    pulled.frame = sample_ ? map_frame() : std::nullopt;
    if (pulled.frame) {
      pulled.input = *static_cast<Picture*>(gst_mini_object_get_qdata(
          GST_MINI_OBJECT(gst_sample_get_buffer(sample_.get())), input_quark()));
    }
    const bool is_dry = !pulled.frame && (sample_ || sink == nullptr || gst_app_sink_is_eos(sink));
    const std::lock_guard lock(mutex_);
    silent_polls_ = error_.empty() || pulled.frame ? 0 : silent_polls_ + 1;
    pulled.has_ended = is_dry || silent_polls_ > (is_linked_ ? kPollsAfterAnError : 0);
    pulled.error = pulled.has_ended ? error_ : "";
    pulled.warnings = std::exchange(warnings_, {});
    return pulled;
  }

 private:
  void add_our_elements(const ReadOptions& options) {
    g_autoptr(GError) error = nullptr;
    const std::string line =
        "cudatogray name=our-gray ! capsfilter name=our-caps"
        " ! appsink name=our-sink sync=false async=false max-buffers=4"
        " enable-last-sample=false wait-on-eos=false";
    GstElement* parsed =
        gst_parse_launch_full(line.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (parsed == nullptr) {
      throw Failure(error->message);
    }
    pipeline_.reset(GST_ELEMENT(gst_object_ref_sink(parsed)));
    gray_.reset(gst_bin_get_by_name(GST_BIN(parsed), "our-gray"));
    sink_.reset(gst_bin_get_by_name(GST_BIN(parsed), "our-sink"));
    const auto take = +[](GstBus*, GstMessage* message, gpointer self) {
      static_cast<LaunchLine*>(self)->take_message(Ref<GstMessage>(message).get());
      return GST_BUS_DROP;
    };
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(parsed), take, this, nullptr);
    g_object_set(gray_.get(), "method", options.method, "scale-method", options.scale_method,
                 "input-range", options.input_range, "significant-bits", options.significant_bits,
                 "n-threads", options.n_threads, "backend", options.backend, "cuda-device-id",
                 options.device_id.value_or(kAnyDevice), nullptr);
    const Rect crop = options.crop.value_or(Rect{});
    g_object_set(gray_.get(), "crop-x", crop.x, "crop-y", crop.y, "crop-width", crop.width,
                 "crop-height", crop.height, "video-direction", direction_of(turn_of(options)),
                 "add-borders", gboolean{options.add_borders}, "border-value", options.border_value,
                 nullptr);
    gst_pad_add_probe(Ref<GstPad>(gst_element_get_static_pad(gray_.get(), "src")).get(),
                      GST_PAD_PROBE_TYPE_BUFFER, note_input,
                      gst_element_get_static_pad(gray_.get(), "sink"), gst_object_unref);
    // The sink plays from before the first buffer. If it followed the pipeline, it could fill up
    // during the change to PLAYING, and keep the lock that this change needs.
    gst_element_set_locked_state(sink_.get(), TRUE);
    gst_element_set_state(sink_.get(), GST_STATE_PLAYING);
    // The first CUDA element to start chooses the context, and a decoder would make its own.
    gst_element_set_state(gray_.get(), GST_STATE_PAUSED);
  }

  void add_the_users(const std::string& description, const ReadOptions& options) {
    // The parser links a pad that comes later, as decodebin's do, if its caps suit this filter.
    const bool takes_device_frames = HAVE_CUDA_MEMORY && options.backend != Backend::kCpu;
    const std::string line =
        text_of(description, " ! capsfilter name=", kEnd, " caps=\"video/x-raw; video/x-bayer",
                takes_device_frames ? "; video/x-raw(memory:CUDAMemory)" : "", "\"");
    g_autoptr(GError) error = nullptr;
    GstElement* bin = gst_parse_bin_from_description_full(line.c_str(), FALSE, nullptr,
                                                          GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (bin == nullptr) {
      throw Failure(error->message, g_error_matches(error, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK)
                                        ? "; a pipeline must end in raw video, with no sink"
                                        : "");
    }
    gst_bin_add(GST_BIN(pipeline_.get()), bin);
    const Ref<GstElement> end(gst_bin_get_by_name(GST_BIN(bin), kEnd));
    if (!end) {
      throw Failure("a quote or a bracket is not closed");
    }
    GstPad* pad =
        gst_ghost_pad_new("src", Ref<GstPad>(gst_element_get_static_pad(end.get(), "src")).get());
    gst_element_add_pad(bin, pad);
    const auto take = +[](GstPad* pad, GstPadProbeInfo* info, gpointer self) {
      return static_cast<LaunchLine*>(self)->link_at_caps(pad, GST_PAD_PROBE_INFO_EVENT(info));
    };
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, take, this, nullptr);
  }

  // videoconvert serves the formats that cudatogray lacks, but would refuse Bayer.
  GstPadProbeReturn link_at_caps(GstPad* pad, GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
      fail("it holds no frame");
    }
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) {
      return GST_PAD_PROBE_OK;
    }
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    const Ref<GstElement> filter(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "our-caps"));
    gst_util_set_object_arg(
        G_OBJECT(filter.get()), "caps",
        gray_caps(options_, gray_format_for(gst_caps_get_structure(caps, 0), options_)).c_str());
    const bool is_raw = gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw");
    GstElement* first = is_raw ? gst_element_factory_make("videoconvert", nullptr) : nullptr;
    if (first != nullptr) {
      g_object_set(first, "dither", GST_VIDEO_DITHER_NONE, nullptr);
      gst_bin_add(GST_BIN(pipeline_.get()), first);
      gst_element_link(first, gray_.get());
      gst_element_sync_state_with_parent(first);
    }
    const Ref<GstPad> sink(
        gst_element_get_static_pad(first != nullptr ? first : gray_.get(), "sink"));
    gst_pad_link_full(pad, sink.get(), GST_PAD_LINK_CHECK_NOTHING);
    is_linked_ = true;
    return GST_PAD_PROBE_REMOVE;
  }

  void play() {
    GstStateChangeReturn result = gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
    is_live_ = result == GST_STATE_CHANGE_NO_PREROLL;
    if (result == GST_STATE_CHANGE_FAILURE ||
        gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
      fail("the pipeline does not start");
    }
  }

  std::optional<Frame> map_frame() {
    GstVideoInfo info;
    gst_video_info_from_caps(&info, gst_sample_get_caps(sample_.get()));
    GstBuffer* buffer = gst_sample_get_buffer(sample_.get());
    const auto flags = GstMapFlags(GST_MAP_READ | (device_id_ ? kMapCuda : 0));
    if (!gst_video_frame_map(&mapped_, &info, buffer, flags)) {
      fail("a grey frame cannot be mapped");
      return std::nullopt;
    }
    // There is none for a source that counts bytes, as filesrc does.
    const GstSegment* segment = gst_sample_get_segment(sample_.get());
    const GstClockTime time =
        segment->format == GST_FORMAT_TIME
            ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME, buffer->pts)
            : GST_CLOCK_TIME_NONE;
    return Frame{.plane = {static_cast<std::uint8_t*>(mapped_.data[0]),
                           mapped_.info.stride[0],
                           {info.width, info.height, GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0)}},
                 .device_id = device_id_,
                 .timing = {GST_CLOCK_TIME_IS_VALID(time) ? std::optional(double(time) / GST_SECOND)
                                                          : std::nullopt},
                 .pixel_aspect = info.par_n > 0 ? double(info.par_n) / info.par_d : 1,
                 .owner = nullptr};
  }

  void drop_frame() {
    if (mapped_.buffer != nullptr) {
      gst_video_frame_unmap(&mapped_);
    }
    mapped_ = {};
    sample_.reset();
  }

  // These two are for any thread.
  void take_message(GstMessage* message) {
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
      fail(cause_in(message, gst_message_parse_error));
    } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
      const std::lock_guard lock(mutex_);
      if (warning_count_ < kMostWarnings) {
        ++warning_count_;
        warnings_.push_back(cause_in(message, gst_message_parse_warning));
      }
    }
  }

  void fail(const std::string& cause) {
    const std::lock_guard lock(mutex_);
    error_ = error_.empty() ? cause : error_;
  }

  std::mutex mutex_;
  std::string error_;
  std::vector<std::string> warnings_;
  int warning_count_ = 0;
  int silent_polls_ = 0;
  std::atomic<bool> is_linked_ = false;
  bool is_live_ = false;
  ReadOptions options_;
  std::optional<int> device_id_;
  Ref<GstElement> pipeline_;
  Ref<GstElement> gray_;
  Ref<GstElement> sink_;
  Ref<GstSample> sample_;
  GstVideoFrame mapped_{};
};

}  // namespace

Pipeline* cudagray_start_pipeline(const std::string& plugin, const std::string& description,
                                  const ReadOptions& options) {
  return new (std::nothrow) LaunchLine(plugin, description, options);
}

}  // namespace cudagray
