#pragma once

#include "media/frame.hpp"

namespace cudagray {

// The frames of one source on a GPU. Work on such a frame may still be queued when its last user
// drops it, on any stream, and PyTorch's record_stream does nothing for others' memory. So a
// dropped frame is kept until the GPU has done all that was queued on it by then.
class GpuFrames : public std::enable_shared_from_this<GpuFrames> {
 public:
  static std::shared_ptr<GpuFrames> open(int device_id);
  // For memory that no source will reuse.
  static std::shared_ptr<GpuFrames> without_source(int device_id) {
    std::shared_ptr<GpuFrames> frames = open(device_id);
    frames->close();
    return frames;
  }

  virtual ~GpuFrames() = default;

  // A copy of a frame, made behind the work on that CUstream. Returns when it is complete.
  virtual Frame copied(const Frame& frame, Location to, void* stream) = 0;

  // The same block of so many frames, which keeps this alive, and comes back here when it is
  // dropped.
  virtual Frame lend(Frame frame, std::size_t count) = 0;
  // If much has been dropped, waits for the GPU and releases that.
  virtual void collect() = 0;
  // Releases them all. From then on, dropping a frame waits for the GPU.
  virtual void close() = 0;
};

}  // namespace cudagray
