// An element is the base class with a name, the formats that it takes and gives, and its defaults.
#include "caps/transform.hpp"
#include "element/state.hpp"
#include "interop/interop.hpp"

namespace cudagray {
namespace {

struct ElementType {
  const char* name;
  const char* type_name;
  const char* title;
  const char* description;
  // These narrow the table of formats, so that a new row leaves an element's caps alone.
  const char* input;
  const char* output = "video/x-raw(ANY), format=GRAY8";
  std::span<const Property> own_properties{};  // NOLINT(*-redundant-member-init): GCC wants it.
  Settings defaults{};
  bool scales = false;
};

constexpr Property kOfAnyInput[] = {
    Property::kMethod,      Property::kInputRange,  Property::kSignificantBits,
    Property::kScaleMethod, Property::kCrop,        Property::kCropX,
    Property::kCropY,       Property::kCropWidth,   Property::kCropHeight,
    Property::kAddBorders,  Property::kBorderValue, Property::kVideoDirection};
constexpr Property kMethodAlone[] = {Property::kMethod};

constexpr ElementType kElementTypes[] = {
    {.name = "cudatogray",
     .type_name = "GstCudaToGray",
     .title = "CUDA grey converter",
     .description = "Converts RGB, YUV, Bayer or grey video to GRAY8, GRAY16_LE or colourless YUV "
                    "of any size, on an NVIDIA GPU or on the CPU",
     .input = "ANY",
     .output = "ANY",
     .own_properties = kOfAnyInput,
     .defaults = {.policy = {.backend = Backend::kFastest,
                             .waits_for_default_stream = false,
                             .geometry_may_change = true}},
     .scales = true},
    {.name = "cudargbtogray",
     .type_name = "GstCudaRgbToGray",
     .title = "CUDA RGB to grey converter",
     .description =
         "Converts RGB video to full-range GRAY8 on an NVIDIA GPU, or on the CPU without one",
     .input = "video/x-raw(ANY), format={RGB, BGR, RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR}",
     .own_properties = kMethodAlone,
     .defaults = {.input_range = InputRange::kFull}},
    {.name = "cudayuvtogray",
     .type_name = "GstCudaYuvToGray",
     .title = "CUDA YUV to grey converter",
     .description = "Converts YUV video's luma to full-range GRAY8 on an NVIDIA GPU, or on the CPU "
                    "without one",
     .input = "video/x-raw(ANY), format={NV12, NV21, NV16, I420, YV12, Y42B, Y444, YUY2, UYVY, "
              "YVYU, P010_10LE}"},
};

struct ElementClass {
  GstCudaGrayFilterClass parent;
  const ElementType* type;
};

void class_init(gpointer klass, gpointer data) {
  const ElementType& type = *static_cast<const ElementType*>(data);
  static_cast<ElementClass*>(klass)->type = &type;
  install_properties(G_OBJECT_CLASS(klass), type.defaults, type.own_properties);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), type.title,
      type.scales ? "Filter/Converter/Video/Scaler/Hardware" : "Filter/Converter/Video/Hardware",
      type.description, "The gst-cuda-gray authors");
  const auto add_pad = [&](const char* name, GstPadDirection direction, const char* narrowed_to) {
    const Ref<GstCaps> caps = template_caps(direction, narrowed_to, built_with_cuda_memory());
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass),
        gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps.get()));
  };
  add_pad("sink", GST_PAD_SINK, type.input);
  add_pad("src", GST_PAD_SRC, type.output);
}

void instance_init(GTypeInstance* element, gpointer klass) {
  const ElementType& type = *static_cast<ElementClass*>(klass)->type;
  state_of(element).settings.set(type.defaults);
  state_of(element).scales = type.scales;
}

}  // namespace

gboolean register_elements(GstPlugin* plugin) {
  return std::ranges::all_of(kElementTypes, [&](const ElementType& type) {
    GTypeInfo info{};
    info.class_size = sizeof(ElementClass);
    info.class_init = class_init;
    info.class_data = &type;
    info.instance_size = sizeof(GstCudaGrayFilter);
    info.instance_init = instance_init;
    const GType registered =
        g_type_register_static(gst_cuda_gray_filter_get_type(), type.type_name, &info, {});
    if (const GInterfaceInfo no_functions{}; type.scales) {
      g_type_add_interface_static(registered, GST_TYPE_VIDEO_DIRECTION, &no_functions);
    }
    return gst_element_register(plugin, type.name, GST_RANK_NONE, registered);
  });
}

}  // namespace cudagray
