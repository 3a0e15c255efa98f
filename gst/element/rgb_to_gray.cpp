#include "element/rgb_to_gray.hpp"

#include <atomic>

#include "element/enums.hpp"
#include "element/filter.hpp"

struct GstCudaRgbToGray {
  GstCudaGrayFilter parent;
  std::atomic<cudagray::Method> method;
};

struct GstCudaRgbToGrayClass {
  GstCudaGrayFilterClass parent;
};

G_DEFINE_TYPE(GstCudaRgbToGray, gst_cuda_rgb_to_gray, GST_TYPE_CUDA_GRAY_FILTER)

namespace cudagray {
namespace {

#define RGB_CAPS GST_VIDEO_CAPS_MAKE("{ RGB, BGR, RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR }")
Formats rgb_formats = {GST_STATIC_CAPS(RGB_CAPS), GST_STATIC_CAPS(RGB_CAPS)};

constexpr Method kDefaultMethod = Method::kBt601;

std::atomic<Method>& method_of(gpointer element) {
  return static_cast<GstCudaRgbToGray*>(element)->method;
}

Formula formula_for(GstBaseTransform* self, const GstVideoInfo& input) {
  const auto offset = [&](int component) {
    return static_cast<int>(GST_VIDEO_INFO_COMP_POFFSET(&input, component));
  };
  return weights_for(method_of(self), {shape_of(input).pixel_size, offset(GST_VIDEO_COMP_R),
                                       offset(GST_VIDEO_COMP_G), offset(GST_VIDEO_COMP_B)});
}

// `method` is the only property that this class adds.
void set_method(GObject* object, guint /*id*/, const GValue* value, GParamSpec* /*spec*/) {
  method_of(object) = static_cast<Method>(g_value_get_enum(value));
}

void get_method(GObject* object, guint /*id*/, GValue* value, GParamSpec* /*spec*/) {
  g_value_set_enum(value, static_cast<gint>(method_of(object).load()));
}

}  // namespace
}  // namespace cudagray

static void gst_cuda_rgb_to_gray_class_init(GstCudaRgbToGrayClass* klass) {
  using namespace cudagray;

  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_method;
  object_class->get_property = get_method;
  g_object_class_install_property(
      object_class, 1,
      g_param_spec_enum(
          "method", "Method", "How red, green and blue are weighted; alpha is ignored",
          method_type(), static_cast<gint>(kDefaultMethod),
          static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                   GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE)));

  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "CUDA RGB to grey converter", "Filter/Converter/Video/Hardware",
      "Converts RGB video to full-range GRAY8 on an NVIDIA GPU, or on the CPU without one",
      "The gst-cuda-gray authors");
  add_pad_templates(&klass->parent, rgb_formats);
  klass->parent.formula_for = formula_for;
}

static void gst_cuda_rgb_to_gray_init(GstCudaRgbToGray* self) {
  std::construct_at(&self->method, cudagray::kDefaultMethod);
}
