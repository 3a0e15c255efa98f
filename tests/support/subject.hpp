// The element under test. A suite runs its cases for each element in turn.
#pragma once

#include <string>
#include <utility>
#include <vector>

inline bool testing_rgb = true;

template <typename Value>
Value rgb_or_yuv(Value rgb, Value yuv) {
  return std::move(testing_rgb ? rgb : yuv);
}

inline std::string element_name() { return rgb_or_yuv("cudargbtogray", "cudayuvtogray"); }

// Its formats, in its order of preference.
inline std::vector<std::string> formats() {
  return rgb_or_yuv<std::vector<std::string>>(
      {"RGB", "BGR", "RGBx", "BGRx", "xRGB", "xBGR", "RGBA", "BGRA", "ARGB", "ABGR"},
      {"NV12", "NV21", "NV16", "I420", "YV12", "Y42B", "Y444", "YUY2", "UYVY", "YVYU",
       "P010_10LE"});
}

inline std::vector<std::string> device_formats() {
  return rgb_or_yuv(formats(),
                    {"NV12", "NV21", "I420", "YV12", "Y42B", "Y444", "YUY2", "UYVY", "P010_10LE"});
}

inline std::string usual_format() { return rgb_or_yuv("RGB", "NV12"); }
inline std::string same_size_format() { return rgb_or_yuv("BGR", "I420"); }
inline std::string wider_format() { return rgb_or_yuv("xBGR", "UYVY"); }
inline std::string other_elements_format() { return rgb_or_yuv("NV12", "RGB"); }

// For YUV, the "methods" are the two ranges.
inline std::string default_method() { return rgb_or_yuv("bt601", "limited"); }
