#include "support/subject.hpp"

#include "caps/formats.hpp"

// cudatogray's come from the table, so that a new row is tested. The others' are as released.
std::vector<std::string> offered_formats(const std::string& element, bool on_device) {
  if (element == "cudargbtogray") {
    return {"RGB", "BGR", "RGBx", "BGRx", "xRGB", "xBGR", "RGBA", "BGRA", "ARGB", "ABGR"};
  }
  if (element == "cudayuvtogray" && on_device) {
    return {"NV12", "NV21", "I420", "YV12", "Y42B", "Y444", "YUY2", "UYVY", "P010_10LE"};
  }
  if (element == "cudayuvtogray") {
    return {"NV12", "NV21", "NV16", "I420", "YV12",     "Y42B",
            "Y444", "YUY2", "UYVY", "YVYU", "P010_10LE"};
  }
  std::vector<std::string> names;
  for (const cudagray::PixelFormat& format : cudagray::kFormats) {
    if (is_known_to_gstreamer(format) &&
        (!on_device || device_pool_for(format) != cudagray::DevicePool::kNone)) {
      names.emplace_back(format.name);
    }
  }
  return names;
}

static std::vector<std::string> formats_under_test(bool on_device) {
  return offered_formats(rgb_or_yuv("cudargbtogray", "cudayuvtogray"), on_device);
}

std::string refused(const std::string& format) {
  return testing_cudatogray && cudagray::find_format(format) != nullptr ? "v210" : format;
}

std::vector<std::string> formats() { return formats_under_test(false); }
std::vector<std::string> device_formats() { return formats_under_test(true); }
