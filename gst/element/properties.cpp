#include "element/properties.hpp"

#include "core/limits.hpp"
#include "element/state.hpp"

namespace cudagray {
namespace {

constexpr GEnumValue kBackends[] = {
    {int(Backend::kAuto), "The GPU, or with a warning the CPU if there is none", "auto"},
    {int(Backend::kCuda), "The GPU, or an error if there is none", "cuda"},
    {int(Backend::kCpu), "The CPU", "cpu"},
    {int(Backend::kFastest),
     "The GPU for pinned and device frames; the CPU for pageable ones, or if there is no GPU",
     "fastest"},
    {},
};
constexpr GEnumValue kMethods[] = {
    {int(Method::kBt601), "BT.601 luma, equal to OpenCV's cvtColor", "bt601"},
    {int(Method::kBt709), "BT.709 luma", "bt709"},
    {int(Method::kAverage), "(R + G + B) / 3, remainder dropped", "average"},
    {int(Method::kVideoconvert), "Equal to videoconvert's default", "videoconvert"},
    {},
};
constexpr GEnumValue kInputRanges[] = {
    {int(InputRange::kAuto), "As the caps say, or else limited for YUV and full for others",
     "auto"},
    {int(InputRange::kFull), "Black is 0, and white the highest value", "full"},
    {int(InputRange::kLimited), "Black is 16 and white 235, at 8 bits", "limited"},
    {},
};
constexpr GEnumValue kScaleMethods[] = {
    {int(ScaleMethod::kArea),
     "The exact mean of what a pixel covers; shrinks as OpenCV's INTER_AREA", "area"},
    {int(ScaleMethod::kNearest), "The input pixel at its top left corner", "nearest"},
    {int(ScaleMethod::kBilinear), "Between four input pixels; equal to OpenCV's INTER_LINEAR_EXACT",
     "bilinear"},
    {},
};

std::size_t place_in_crop(Property property) { return guint(property) - guint(Property::kCropX); }

void set_crop(Settings& settings, const GValue* numbers) {
  settings.crop_numbers = {};
  settings.crop_count = gst_value_array_get_size(numbers);
  for (guint i = 0; i < std::min(settings.crop_count, 4U); ++i) {
    settings.crop_numbers[i] = g_value_get_int(gst_value_array_get_value(numbers, i));
  }
}

void set_in_crop(Settings& settings, Property property, int number) {
  settings.crop_numbers[place_in_crop(property)] = number;
  settings.crop_count = settings.crop_numbers == std::array<int, 4>{} ? 0 : 4;
}

void get_crop(const Settings& settings, GValue* numbers) {
  for (guint i = 0; i < std::min(settings.crop_count, 4U); ++i) {
    GValue number = G_VALUE_INIT;
    g_value_set_int(g_value_init(&number, G_TYPE_INT), settings.crop_numbers[i]);
    gst_value_array_append_and_take_value(numbers, &number);
  }
}

GParamSpec* new_spec(Property property, const Settings& defaults) {
  static const GType backends = g_enum_register_static("GstCudaGrayBackend", kBackends);
  static const GType methods = g_enum_register_static("GstCudaGrayMethod", kMethods);
  static const GType input_ranges = g_enum_register_static("GstCudaGrayInputRange", kInputRanges);
  static const GType scale_methods =
      g_enum_register_static("GstCudaGrayScaleMethod", kScaleMethods);
  const auto flags = [](guint bits) { return GParamFlags(bits | G_PARAM_STATIC_STRINGS); };
  const GParamFlags at_start = flags(G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY);
  const GParamFlags at_frame = flags(G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING);
  const GParamFlags controllable = flags(at_frame | GST_PARAM_CONTROLLABLE);

  switch (property) {
    case Property::kBackend:
      return g_param_spec_enum("backend", "Backend",
                               "Where frames are converted; every backend gives the same bytes",
                               backends, int(defaults.policy.backend), at_start);
    case Property::kDeviceId:
      return g_param_spec_int(
          "cuda-device-id", "CUDA device ID",
          "The GPU to use, which must exist (-1 = the pipeline's, or else the first)", kAnyDevice,
          G_MAXINT, defaults.policy.device_id, at_start);
    case Property::kThreads:
      return g_param_spec_uint("n-threads", "Threads",
                               "Threads that convert on the CPU, or copy pageable memory for the "
                               "GPU (0 = by the frame's size: up to 4, or 16 with backend=fastest)",
                               0, G_MAXINT, defaults.policy.threads.n_threads, at_start);
    case Property::kWaitDefaultStream:
      return g_param_spec_boolean("wait-default-stream", "Wait for the default stream",
                                  "With CUDAMemory on either pad, convert only after all the work "
                                  "on CUDA's default stream, such as a model's inference",
                                  defaults.policy.waits_for_default_stream, at_start);
    case Property::kTiming:
      return g_param_spec_boolean("timing", "Timing",
                                  "Post a cudagray-timing element message for each frame, with its "
                                  "upload, kernel, download and total time",
                                  defaults.timing, at_frame);
    case Property::kStats:
      return g_param_spec_boxed("stats", "Statistics",
                                "Backend, device, frames by route, device allocations and mean "
                                "times in nanoseconds, since the last change from READY to PAUSED",
                                GST_TYPE_STRUCTURE, flags(G_PARAM_READABLE));
    case Property::kMethod:
      return g_param_spec_enum("method", "Method",
                               "How red, green and blue are weighted; alpha is ignored", methods,
                               int(defaults.method), controllable);
    case Property::kInputRange:
      return g_param_spec_enum("input-range", "Input range",
                               "Where the input's black and white lie, for a source that mislabels "
                               "its range or leaves it out",
                               input_ranges, int(defaults.input_range), controllable);
    case Property::kSignificantBits:
      return g_param_spec_uint("significant-bits", "Significant bits",
                               "How many low bits of GRAY16 or 16-bit Bayer input are used, from 8 "
                               "to 16, as 12 for a camera's Mono12 (0 = the format's own depth)",
                               0, 16, defaults.significant_bits, at_frame);
    case Property::kScaleMethod:
      return g_param_spec_enum("scale-method", "Scale method",
                               "How an output pixel is made where the caps ask for another size",
                               scale_methods, int(defaults.scale_method), controllable);
    case Property::kCrop:
      return gst_param_spec_array(
          "crop", "Crop",
          "The part of the input to convert, as <x,y,width,height> (<> = all of it)",
          g_param_spec_int("number", "Number", "In pixels", G_MININT, G_MAXINT, 0,
                           flags(G_PARAM_READWRITE)),
          controllable);
    case Property::kCropX:
    case Property::kCropY:
    case Property::kCropWidth:
    case Property::kCropHeight: {
      const char* name =
          std::array{"crop-x", "crop-y", "crop-width", "crop-height"}[place_in_crop(property)];
      return g_param_spec_int(
          name, name, "One of crop's numbers, as GStreamer's control bindings take no array", 0,
          kLongestSide, 0, controllable);
    }
    case Property::kAddBorders:
      return g_param_spec_boolean(
          "add-borders", "Add borders",
          "Keep the picture's shape, and fill the rest of the output with border-value",
          defaults.add_borders, controllable);
    case Property::kBorderValue:
      return g_param_spec_uint("border-value", "Border value",
                               "The grey of the borders, from black to white at any depth", 0, 255,
                               defaults.border_value, controllable);
    case Property::kVideoDirection:
      return g_param_spec_override(
          "video-direction",
          g_object_interface_find_property(g_type_default_interface_ref(GST_TYPE_VIDEO_DIRECTION),
                                           "video-direction"));
  }
  g_return_val_if_reached(nullptr);
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* /*spec*/) {
  state_of(object).settings.with([&](Settings& settings) {
    switch (Property(id)) {
      case Property::kBackend: settings.policy.backend = Backend(g_value_get_enum(value)); break;
      case Property::kDeviceId: settings.policy.device_id = g_value_get_int(value); break;
      case Property::kThreads: settings.policy.threads.n_threads = g_value_get_uint(value); break;
      case Property::kWaitDefaultStream:
        settings.policy.waits_for_default_stream = g_value_get_boolean(value) != FALSE;
        break;
      case Property::kTiming: settings.timing = g_value_get_boolean(value) != FALSE; break;
      case Property::kStats: break;  // Read-only.
      case Property::kMethod: settings.method = Method(g_value_get_enum(value)); break;
      case Property::kInputRange: settings.input_range = InputRange(g_value_get_enum(value)); break;
      case Property::kSignificantBits: settings.significant_bits = g_value_get_uint(value); break;
      case Property::kScaleMethod:
        settings.scale_method = ScaleMethod(g_value_get_enum(value));
        break;
      case Property::kCrop: set_crop(settings, value); break;
      case Property::kCropX:
      case Property::kCropY:
      case Property::kCropWidth:
      case Property::kCropHeight:
        set_in_crop(settings, Property(id), g_value_get_int(value));
        break;
      case Property::kAddBorders: settings.add_borders = g_value_get_boolean(value) != FALSE; break;
      case Property::kBorderValue: settings.border_value = g_value_get_uint(value); break;
      case Property::kVideoDirection:
        settings.direction = GstVideoOrientationMethod(g_value_get_enum(value));
        break;
    }
  });
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* /*spec*/) {
  State& state = state_of(object);
  const Settings settings = state.settings.get();
  switch (Property(id)) {
    case Property::kBackend: return g_value_set_enum(value, int(settings.policy.backend));
    case Property::kDeviceId: return g_value_set_int(value, settings.policy.device_id);
    case Property::kThreads: return g_value_set_uint(value, settings.policy.threads.n_threads);
    case Property::kWaitDefaultStream:
      return g_value_set_boolean(value, settings.policy.waits_for_default_stream);
    case Property::kTiming: return g_value_set_boolean(value, settings.timing);
    case Property::kStats:
      return g_value_take_boxed(value, state.stats.get().as_structure(state.device_allocations));
    case Property::kMethod: return g_value_set_enum(value, int(settings.method));
    case Property::kInputRange: return g_value_set_enum(value, int(settings.input_range));
    case Property::kSignificantBits: return g_value_set_uint(value, settings.significant_bits);
    case Property::kScaleMethod: return g_value_set_enum(value, int(settings.scale_method));
    case Property::kCrop: return get_crop(settings, value);
    case Property::kCropX:
    case Property::kCropY:
    case Property::kCropWidth:
    case Property::kCropHeight:
      return g_value_set_int(value, settings.crop_numbers[place_in_crop(Property(id))]);
    case Property::kAddBorders: return g_value_set_boolean(value, settings.add_borders);
    case Property::kBorderValue: return g_value_set_uint(value, settings.border_value);
    case Property::kVideoDirection: return g_value_set_enum(value, settings.direction);
  }
}

}  // namespace

void install_properties(GObjectClass* klass, const Settings& defaults,
                        std::span<const Property> own) {
  klass->set_property = set_property;
  klass->get_property = get_property;
  const auto install = [&](Property property) {
    g_object_class_install_property(klass, guint(property), new_spec(property, defaults));
  };
  using enum Property;
  std::ranges::for_each(
      std::array{kBackend, kDeviceId, kThreads, kWaitDefaultStream, kTiming, kStats}, install);
  std::ranges::for_each(own, install);
}

}  // namespace cudagray
