#include "rgb_to_gray.hpp"

#include <gst/base/gstbasetransform.h>

#include <mutex>

#include "allocation.hpp"
#include "backend.hpp"
#include "caps.hpp"
#include "debug.hpp"
#include "enums.hpp"
#include "mapped_frame.hpp"

namespace cudagray {
namespace {

struct Settings {
  Method method = Method::kBt601;
  BackendChoice backend = BackendChoice::kAuto;
  int device_id = kAnyDevice;
};

struct State {
  // Guards the three members below. Nothing else is locked, posted or converted under it.
  std::mutex mutex;
  Settings settings;
  std::shared_ptr<Backend> backend;  // Written only by start, and kept past stop for `stats`.
  guint64 frames_converted = 0;

  // The streaming thread's own.
  GstVideoInfo in_info{};
  GstVideoInfo out_info{};
  std::unique_ptr<Converter> converter;

  Settings current_settings() {
    const std::lock_guard lock(mutex);
    return settings;
  }
};

}  // namespace
}  // namespace cudagray

// Not a GstVideoFilter, which pushes unwritten output when a frame cannot be mapped.
struct GstCudaRgbToGray {
  GstBaseTransform parent;
  gpointer state;
};

struct GstCudaRgbToGrayClass {
  GstBaseTransformClass parent;
};

G_DEFINE_TYPE(GstCudaRgbToGray, gst_cuda_rgb_to_gray, GST_TYPE_BASE_TRANSFORM)

namespace cudagray {
namespace {

enum Property : guint { kMethod = 1, kBackend, kDeviceId, kStats };

State& state_of(gpointer element) {
  return *static_cast<State*>(static_cast<GstCudaRgbToGray*>(element)->state);
}

// Runs `work` and turns an exception, which must not reach GStreamer's C, into a bus error.
template <typename Work>
bool guarded(GstBaseTransform* self, const char* task, Work work) noexcept {
  try {
    work();
    return true;
  } catch (const BadFrameError& error) {
    GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("Cannot %s: %s", task, error.what()), (nullptr));
  } catch (const std::exception& error) {
    GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("Cannot %s: %s", task, error.what()), (nullptr));
  }
  return false;
}

gboolean start(GstBaseTransform* self) {
  return guarded(self, "start", [&] {
    State& state = state_of(self);
    const auto begin_run = [&](std::shared_ptr<Backend> backend) {
      const std::lock_guard lock(state.mutex);
      state.backend = std::move(backend);
      state.frames_converted = 0;
    };
    const auto warn = [&](const char* reason) {
      GST_ELEMENT_WARNING(self, RESOURCE, NOT_FOUND, ("Converting on the CPU: %s", reason),
                          ("Set backend=cpu to choose the CPU, or backend=cuda to forbid it."));
    };
    const Settings settings = state.current_settings();
    begin_run(nullptr);  // A failed start must not show the previous run's stats.
    begin_run(open_backend(settings.backend, settings.device_id, warn));
    GST_INFO_OBJECT(self, "backend %s on %s", state.backend->name(), state.backend->device_name());
    g_object_notify(G_OBJECT(self), "stats");
  });
}

gboolean stop(GstBaseTransform* self) {
  state_of(self).converter.reset();
  return TRUE;
}

GstCaps* transform_caps(GstBaseTransform* /*self*/, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  return opposite_caps(direction, caps, filter).release();
}

gboolean set_caps(GstBaseTransform* self, GstCaps* in_caps, GstCaps* out_caps) {
  return guarded(self, "prepare for these caps", [&] {
    State& state = state_of(self);
    const GstVideoInfo in_info = video_info_of(in_caps);
    const GstVideoInfo out_info = video_info_of(out_caps);
    if (!state.converter || shape_of(in_info) != shape_of(state.in_info)) {
      state.converter.reset();  // First, so that the device need not hold both sizes.
      state.converter = state.backend->make_converter(shape_of(in_info));
    }
    state.in_info = in_info;
    state.out_info = out_info;
  });
}

gboolean propose_allocation(GstBaseTransform* self, GstQuery* /*decided*/, GstQuery* query) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  // Upstream may ask about caps that it will never send, which is no reason to stop the stream.
  if (caps == nullptr || !gst_caps_is_fixed(caps) ||
      !gst_caps_can_intersect(caps, rgb_caps().get())) {
    return FALSE;
  }
  return guarded(self, "propose a buffer pool",
                 [&] { propose_input_pool(query, state_of(self).backend); });
}

gboolean decide_allocation(GstBaseTransform* self, GstQuery* query) {
  return guarded(self, "choose a buffer pool",
                 [&] { choose_output_pool(query, state_of(self).backend); });
}

// A meta still holds unless it depends on something other than the picture's geometry.
gboolean transform_meta(GstBaseTransform* /*self*/, GstBuffer* /*out*/, GstMeta* meta,
                        GstBuffer* /*in*/) {
  static const gchar* const kUnchanged[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                            GST_META_TAG_VIDEO_ORIENTATION_STR, nullptr};
  const gchar* const* tag = gst_meta_api_type_get_tags(meta->info->api);
  for (; tag != nullptr && *tag != nullptr; ++tag) {
    if (!g_strv_contains(kUnchanged, *tag)) {
      return FALSE;
    }
  }
  return TRUE;
}

void sync_controlled_properties(GstBaseTransform* self, GstBuffer* buffer) {
  if (self->segment.format != GST_FORMAT_TIME) {
    return;
  }
  const GstClockTime time =
      gst_segment_to_stream_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  if (GST_CLOCK_TIME_IS_VALID(time)) {
    gst_object_sync_values(GST_OBJECT(self), time);
  }
}

GstFlowReturn transform(GstBaseTransform* self, GstBuffer* in_buffer, GstBuffer* out_buffer) {
  State& state = state_of(self);
  if (!state.converter) {
    return GST_FLOW_NOT_NEGOTIATED;
  }
  const bool converted = guarded(self, "convert a frame", [&] {
    const Weights weights = weights_for(state.current_settings().method, layout_of(state.in_info));
    const MappedFrame in(in_buffer, state.in_info, GST_MAP_READ);
    const MappedFrame out(out_buffer, state.out_info, GST_MAP_WRITE);
    state.converter->convert(in.input(), out.output(), weights);

    const std::lock_guard lock(state.mutex);
    ++state.frames_converted;
  });
  return converted ? GST_FLOW_OK : GST_FLOW_ERROR;
}

GstStructure* stats_of(const State& state) {
  const Backend* backend = state.backend.get();
  // clang-format off
  return gst_structure_new("application/x-cudagray-stats",
      "backend", G_TYPE_STRING, backend ? backend->name() : "none",
      "device-name", G_TYPE_STRING, backend ? backend->device_name() : "none",
      "frames-converted", G_TYPE_UINT64, state.frames_converted,
      "device-allocations", G_TYPE_UINT64, guint64{backend ? backend->device_allocations() : 0},
      nullptr);
  // clang-format on
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* spec) {
  State& state = state_of(object);
  const std::lock_guard lock(state.mutex);
  switch (id) {
    case kMethod:
      state.settings.method = static_cast<Method>(g_value_get_enum(value));
      break;
    case kBackend:
      state.settings.backend = static_cast<BackendChoice>(g_value_get_enum(value));
      break;
    case kDeviceId:
      state.settings.device_id = g_value_get_int(value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* spec) {
  State& state = state_of(object);
  const std::lock_guard lock(state.mutex);
  switch (id) {
    case kMethod:
      g_value_set_enum(value, static_cast<gint>(state.settings.method));
      break;
    case kBackend:
      g_value_set_enum(value, static_cast<gint>(state.settings.backend));
      break;
    case kDeviceId:
      g_value_set_int(value, state.settings.device_id);
      break;
    case kStats:
      g_value_take_boxed(value, stats_of(state));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

void finalize(GObject* object) {
  delete &state_of(object);
  G_OBJECT_CLASS(gst_cuda_rgb_to_gray_parent_class)->finalize(object);
}

void install_properties(GObjectClass* klass) {
  constexpr Settings kDefaults;
  const auto flags = [](guint bits) {
    return static_cast<GParamFlags>(bits | G_PARAM_STATIC_STRINGS);
  };
  const GParamFlags until_start = flags(G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY);
  const GParamFlags any_time =
      flags(G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE);

  g_object_class_install_property(
      klass, kMethod,
      g_param_spec_enum("method", "Method", "How red, green and blue are weighted", method_type(),
                        static_cast<gint>(kDefaults.method), any_time));
  g_object_class_install_property(
      klass, kBackend,
      g_param_spec_enum("backend", "Backend", "Where frames are converted; the output is the same",
                        backend_choice_type(), static_cast<gint>(kDefaults.backend), until_start));
  g_object_class_install_property(
      klass, kDeviceId,
      g_param_spec_int("cuda-device-id", "CUDA device ID",
                       "The GPU to use, which must exist (-1 = the first, if there is one)",
                       kAnyDevice, G_MAXINT, kDefaults.device_id, until_start));
  g_object_class_install_property(
      klass, kStats,
      g_param_spec_boxed("stats", "Statistics",
                         "Backend, device, frames and device allocations since the last start",
                         GST_TYPE_STRUCTURE, flags(G_PARAM_READABLE)));
}

}  // namespace
}  // namespace cudagray

static void gst_cuda_rgb_to_gray_class_init(GstCudaRgbToGrayClass* klass) {
  using namespace cudagray;

  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  install_properties(object_class);

  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(
      element_class, "CUDA RGB to grey converter", "Filter/Converter/Video/Hardware",
      "Converts RGB video to full-range GRAY8 on an NVIDIA GPU", "The gst-cuda-gray authors");
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, rgb_caps().get()));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, gray_caps().get()));

  GstBaseTransformClass* transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->transform_caps = transform_caps;
  transform_class->set_caps = set_caps;
  transform_class->propose_allocation = propose_allocation;
  transform_class->decide_allocation = decide_allocation;
  transform_class->transform_meta = transform_meta;
  transform_class->before_transform = sync_controlled_properties;
  transform_class->transform = transform;
}

static void gst_cuda_rgb_to_gray_init(GstCudaRgbToGray* self) {
  self->state = new cudagray::State;
  gst_base_transform_set_qos_enabled(&self->parent, TRUE);
  gst_base_transform_set_gap_aware(&self->parent, TRUE);  // Or the GAP flag would be dropped.
}
