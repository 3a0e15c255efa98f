// Where planes lie, and what a buffer's size says of that when nothing else does.
#pragma once

#include "caps/frame_format.hpp"

namespace cudagray {

// Of the planes that a conversion can touch.
struct Placement {
  std::array<gsize, 3> offset;
  std::array<gint64, 3> stride;
};

// From a GstVideoInfo or a GstVideoMeta.
Placement placement_of(const auto& frame) {
  return {{frame.offset[0], frame.offset[1], frame.offset[2]},
          {frame.stride[0], frame.stride[1], frame.stride[2]}};
}

// With no padding.
Placement tight_placement_of(const GstVideoInfo& info);

// The stride of a Bayer frame of `size` bytes. `from_driver` is for a camera's own buffer, whose
// rows may have any padding.
gint64 bayer_stride(PlaneShape shape, gsize size, bool from_driver);

// A stride other than the default one that a frame of `size` bytes may well have. 0 if there is
// none.
gsize other_stride(const FrameFormat& format, gsize size);

}  // namespace cudagray
