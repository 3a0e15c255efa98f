// What is under test. A suite runs cases up to four times: on cudatogray with RGB and with YUV, and
// on each of the two narrow elements.
#pragma once

#include <string>
#include <utility>
#include <vector>

inline bool testing_rgb = true;
inline bool testing_cudatogray = true;

template <typename Value>
Value rgb_or_yuv(Value rgb, Value yuv) {
  return std::move(testing_rgb ? rgb : yuv);
}

inline std::string element_name() {
  return testing_cudatogray ? "cudatogray" : rgb_or_yuv("cudargbtogray", "cudayuvtogray");
}

// All that an element takes, in its order of preference.
std::vector<std::string> offered_formats(const std::string& element, bool on_device);

// The RGB or the YUV formats that the shared cases take: those of the narrow elements.
std::vector<std::string> formats();
std::vector<std::string> device_formats();

inline std::string usual_format() { return rgb_or_yuv("RGB", "NV12"); }
inline std::string same_size_format() { return rgb_or_yuv("BGR", "I420"); }
inline std::string wider_format() { return rgb_or_yuv("xBGR", "UYVY"); }
inline std::string other_elements_format() { return rgb_or_yuv("NV12", "RGB"); }

// `format`, unless the subject takes it: then one that no element does.
std::string refused(const std::string& format);

// For YUV, the "methods" are the two ranges.
inline std::string default_method() { return rgb_or_yuv("bt601", "limited"); }
