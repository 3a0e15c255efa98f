#include "reader/pipeline.hpp"

#include <gst/app/app.h>

#include <cstring>

#include "reader/errors.hpp"
#include "reader/packages.hpp"

namespace cudagray {
namespace {

constexpr int kPollsPerSecond = 25;
constexpr std::size_t kMostWarnings = 5;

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

// A stock filter that cannot map a frame only warns, and passes on an output that it never wrote.
bool is_about_an_unread_frame(GstMessage* message) {
  g_autoptr(GError) warning = nullptr;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING && GST_IS_VIDEO_FILTER(message->src)) {
    gst_message_parse_warning(message, &warning, nullptr);
  }
  return g_error_matches(warning, GST_CORE_ERROR, GST_CORE_ERROR_NOT_IMPLEMENTED);
}

}  // namespace

bool is_of_class(GstElementFactory* factory, const char* word) {
  return factory != nullptr &&
         std::strstr(gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS), word);
}

Pipeline::Pipeline() : pipeline_(new_object<GstElement>(GST_TYPE_PIPELINE)) {
  const auto handler = +[](GstBus*, GstMessage* message, gpointer self) {
    static_cast<Pipeline*>(self)->take(message);
    gst_message_unref(message);
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline_.get()), handler, this, nullptr);
}

Pipeline::~Pipeline() {
  stop();
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline_.get()), nullptr, nullptr, nullptr);
}

GstElement* Pipeline::add(const char* factory, const Properties& properties) {
  GstElement* element = gst_element_factory_make(factory, nullptr);
  if (element == nullptr) {
    throw Failure("no element \"", factory, "\"", advice_for(factory));
  }
  adopt(element);
  for (const auto& [name, value] : properties) {
    gst_util_set_object_arg(G_OBJECT(element), name.c_str(), value.c_str());
  }
  return element;
}

GstElement* Pipeline::add_filter(const GstCaps* caps) {
  GstElement* filter = add("capsfilter");
  g_object_set(filter, "caps", caps, nullptr);
  return filter;
}

// It plays from before the first buffer. If it followed the pipeline, it could fill up during the
// change to PLAYING, and keep the lock that this change needs.
GstElement* Pipeline::add_appsink() {
  GstElement* sink = add("appsink", {{"sync", "false"},
                                     {"async", "false"},
                                     {"max-buffers", "4"},
                                     {"enable-last-sample", "false"},
                                     {"wait-on-eos", "false"}});
  gst_element_set_locked_state(sink, TRUE);
  gst_element_set_state(sink, GST_STATE_PLAYING);
  return appsink_ = sink;
}

void Pipeline::link(const std::vector<GstElement*>& chain) {
  for (std::size_t next = 1; next < chain.size(); ++next) {
    if (!gst_element_link(chain[next - 1], chain[next])) {
      throw Failure(GST_ELEMENT_NAME(chain[next]), " does not take what ",
                    GST_ELEMENT_NAME(chain[next - 1]), " gives");
    }
  }
}

void Pipeline::play() {
  GstStateChangeReturn result = gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
  live_ = result == GST_STATE_CHANGE_NO_PREROLL;
  if (result != GST_STATE_CHANGE_FAILURE) {
    result = gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }
  if (result == GST_STATE_CHANGE_FAILURE) {
    fail("the pipeline does not start");
    check();
  }
}

void Pipeline::stop() {
  // rtspsrc waits for its thread, which a full jitter buffer holds until it is flushed.
  const auto flush = +[](const GValue* buffer, gpointer) {
    const Ref<GstPad> pad(
        gst_element_get_static_pad(GST_ELEMENT(g_value_get_object(buffer)), "sink"));
    gst_pad_send_event(pad.get(), gst_event_new_flush_start());
  };
  g_autoptr(GstIterator) buffers =
      gst_bin_iterate_all_by_element_factory_name(GST_BIN(pipeline_.get()), "rtpjitterbuffer");
  gst_iterator_foreach(buffers, flush, nullptr);
  if (appsink_ != nullptr) {
    gst_element_set_state(appsink_, GST_STATE_NULL);
  }
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

// Polls are counted, not timed, so that time for which the process was suspended is no silence.
Ref<GstSample> Pipeline::pull(GstElement* appsink, const Timeout& timeout) {
  GstAppSink* sink = GST_APP_SINK(appsink);
  for (long polls = 1;; ++polls) {
    if (timeout.interrupted()) {
      throw Interrupted();
    }
    if (Ref<GstSample> sample{gst_app_sink_try_pull_sample(sink, GST_SECOND / kPollsPerSecond)}) {
      if (spoiled_) {
        check();
      }
      return sample;
    }
    check();
    if (gst_app_sink_is_eos(sink)) {
      return nullptr;
    }
    if (worked_.exchange(false) || loading_ > 0) {
      polls = 0;
    } else if (polls == long{timeout.seconds} * kPollsPerSecond) {
      throw Failure("no frame came for ", timeout.seconds, " s");
    }
  }
}

void Pipeline::check() const {
  const std::lock_guard lock(mutex_);
  if (!error_.empty()) {
    throw Failure(error_);
  }
}

std::set<std::string> Pipeline::warnings() const {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

void Pipeline::fail(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  if (error_.empty()) {
    error_ = cause;
  }
}

void Pipeline::warn(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (warnings_.size() < kMostWarnings) {
    warnings_.insert(text);
  }
}

void Pipeline::load(GstElementFactory* factory) {
  ++loading_;
  const Ref<GstPluginFeature> loaded(gst_plugin_feature_load(GST_PLUGIN_FEATURE(factory)));
  --loading_;
}

void Pipeline::take(GstMessage* message) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS) {
    ended_ = true;
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    fail(cause_in(message, gst_message_parse_error));
  } else if (is_about_an_unread_frame(message)) {
    fail("its frames are not laid out as their format says");
    spoiled_ = true;
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
    warn(cause_in(message, gst_message_parse_warning));
  }
}

}  // namespace cudagray
