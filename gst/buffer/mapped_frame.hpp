#pragma once

#include <string>

#include "caps/frame_format.hpp"

namespace cudagray {

// The picture in a buffer, validated and then mapped. The plane points to the device if the format
// says so.
class MappedFrame {
 public:
  // `doubt` is find_picture's.
  MappedFrame(GstBuffer* buffer, const FrameFormat& format, GstMapFlags access, std::string* doubt);
  ~MappedFrame();
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;

  [[nodiscard]] OutputPlane plane() const { return plane_; }

 private:
  GstBuffer* buffer_;
  GstMapInfo map_{};
  OutputPlane plane_{};
};

}  // namespace cudagray
