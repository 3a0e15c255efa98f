#include "element/properties.hpp"

#include "element/enums.hpp"
#include "element/state.hpp"

namespace cudagray {
namespace {

enum Property : guint { kBackend = 1, kDeviceId, kThreads, kTiming, kStats };

GstStructure* stats_of(const State& state) {
  const Backend* backend = state.backend.get();
  // clang-format off
  GstStructure* stats = gst_structure_new("application/x-cudagray-stats",
      "backend", G_TYPE_STRING, backend ? backend->name() : "none",
      "device-name", G_TYPE_STRING, backend ? backend->device_name() : "none",
      "frames-converted", G_TYPE_UINT64, state.frames_converted,
      "device-allocations", G_TYPE_UINT64, guint64{backend ? backend->device_allocations() : 0},
      nullptr);
  // clang-format on
  state.timing_totals.write_means(stats);
  return stats;
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* spec) {
  State& state = state_of(object);
  const std::lock_guard lock(state.mutex);
  switch (id) {
    case kBackend:
      state.settings.backend = static_cast<BackendChoice>(g_value_get_enum(value));
      break;
    case kDeviceId:
      state.settings.device_id = g_value_get_int(value);
      break;
    case kThreads:
      state.settings.n_threads = g_value_get_uint(value);
      break;
    case kTiming:
      state.settings.timing = g_value_get_boolean(value) != FALSE;
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* spec) {
  State& state = state_of(object);
  const std::lock_guard lock(state.mutex);
  switch (id) {
    case kBackend:
      g_value_set_enum(value, static_cast<gint>(state.settings.backend));
      break;
    case kDeviceId:
      g_value_set_int(value, state.settings.device_id);
      break;
    case kThreads:
      g_value_set_uint(value, state.settings.n_threads);
      break;
    case kTiming:
      g_value_set_boolean(value, state.settings.timing);
      break;
    case kStats:
      g_value_take_boxed(value, stats_of(state));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

}  // namespace

void install_properties(GObjectClass* klass) {
  klass->set_property = set_property;
  klass->get_property = get_property;

  constexpr Settings kDefaults;
  const auto flags = [](guint bits) {
    return static_cast<GParamFlags>(bits | G_PARAM_STATIC_STRINGS);
  };
  const GParamFlags until_start = flags(G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY);

  g_object_class_install_property(
      klass, kBackend,
      g_param_spec_enum("backend", "Backend",
                        "Where frames are converted; every backend gives the same bytes",
                        backend_choice_type(), static_cast<gint>(kDefaults.backend), until_start));
  g_object_class_install_property(
      klass, kDeviceId,
      g_param_spec_int("cuda-device-id", "CUDA device ID",
                       "The GPU to use, which must exist (-1 = the pipeline's, or else the first)",
                       kAnyDevice, G_MAXINT, kDefaults.device_id, until_start));
  g_object_class_install_property(
      klass, kThreads,
      g_param_spec_uint("n-threads", "Threads",
                        "Threads that convert on the CPU, or copy ordinary memory for the GPU "
                        "(0 = automatic: up to 4, by the frame's size)",
                        0, G_MAXINT, kDefaults.n_threads, until_start));
  g_object_class_install_property(
      klass, kTiming,
      g_param_spec_boolean(
          "timing", "Timing",
          "Post a cudagray-timing element message for each frame, with its upload, "
          "kernel, download and total time",
          kDefaults.timing, flags(G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING)));
  g_object_class_install_property(
      klass, kStats,
      g_param_spec_boxed(
          "stats", "Statistics",
          "Backend, device, frames, device allocations and mean times in nanoseconds, "
          "since the last change from READY to PAUSED",
          GST_TYPE_STRUCTURE, flags(G_PARAM_READABLE)));
}

}  // namespace cudagray
