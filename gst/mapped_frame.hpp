#pragma once

#include <gst/video/video.h>

#include <stdexcept>

#include "caps.hpp"

namespace cudagray {

// A buffer does not hold the frame that its caps or its GstVideoMeta promise.
class BadFrameError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A mapped buffer whose rows are all known to lie inside its memory, which gst_video_frame_map
// does not check. The planes point to the device if the format says so.
class MappedFrame {
 public:
  MappedFrame(GstBuffer* buffer, const FrameFormat& format, GstMapFlags access);
  ~MappedFrame();
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;

  [[nodiscard]] InputPlane input() const { return plane_.read_only(); }
  [[nodiscard]] OutputPlane output() const { return plane_; }

 private:
  GstBuffer* buffer_;
  GstMapInfo map_{};
  OutputPlane plane_{};
};

}  // namespace cudagray
