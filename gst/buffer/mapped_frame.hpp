#pragma once

#include <string>

#include "caps/frame_format.hpp"

namespace cudagray {

// The picture in a buffer, validated and then mapped. The planes point to the device if the format
// says so.
class MappedFrame {
 public:
  // `warning` is find_picture's.
  MappedFrame(GstBuffer* buffer, const FrameFormat& format, GstMapFlags access,
              std::string* warning);

  [[nodiscard]] const OutputImage& image() const { return image_; }
  [[nodiscard]] Point origin() const { return origin_; }

 private:
  struct Mapping {
    Mapping() = default;
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping();

    GstBuffer* buffer = nullptr;  // Null until it is mapped.
    GstMapInfo info;
  };

  std::array<Mapping, 3> mappings_;
  OutputImage image_{};
  Point origin_;
};

}  // namespace cudagray
