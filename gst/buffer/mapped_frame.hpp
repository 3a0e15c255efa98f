#pragma once

#include <gst/video/video.h>

#include <string>

#include "caps/caps.hpp"

namespace cudagray {

// The picture in a buffer, checked and then mapped. The planes point to the device if the format
// says so.
class MappedFrame {
 public:
  MappedFrame(GstBuffer* buffer, const FrameFormat& format, GstMapFlags access);
  ~MappedFrame();
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;

  [[nodiscard]] InputPlane input() const { return plane_.read_only(); }
  [[nodiscard]] OutputPlane output() const { return plane_; }
  [[nodiscard]] const std::string& doubt() const { return doubt_; }

 private:
  GstBuffer* buffer_;
  GstMapInfo map_{};
  OutputPlane plane_{};
  std::string doubt_;  // See FrameLayout.
};

}  // namespace cudagray
