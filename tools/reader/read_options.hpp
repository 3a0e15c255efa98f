#pragma once

#include <gst/video/video.h>

#include <functional>
#include <map>
#include <string>

namespace cudagray {

// An element's, by name and as text.
using Properties = std::map<std::string, std::string>;

struct Timeout {
  int seconds = 10;  // For which the input may be silent; 0 is for ever.
  std::function<bool()> interrupted = [] { return false; };
};

struct ReadOptions {
  // Of the upright picture. A side of 0 follows from the picture's shape.
  int width = 0;
  int height = 0;
  GstVideoFormat format = GST_VIDEO_FORMAT_GRAY8;
  Properties properties;  // cudatogray's.
  // Frames are then CUDAMemory of the GPU's primary context, and not yet upright.
  bool on_device = false;
  Timeout timeout;

  [[nodiscard]] bool sets(const std::string& property, const std::string& value) const {
    return properties.contains(property) && properties.at(property) == value;
  }
};

}  // namespace cudagray
