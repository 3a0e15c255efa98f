#pragma once

#include <memory>
#include <optional>

#include "core/device.hpp"
#include "pixel/turn.hpp"

namespace cudagray {

class GpuFrames;

// A grey frame, whose pixels stay as they are for as long as a copy of `owner` lives.
struct Frame {
  OutputPlane plane;
  std::optional<int> device_id;     // None on the host.
  std::optional<double> timestamp;  // In seconds.
  std::shared_ptr<void> owner;
  GpuFrames* lender = nullptr;  // Once it is lent. `owner` keeps it alive.
};

// The frames of one source whose memory a GPU can reach: on the device, or pinned. Work on such a
// frame may still be queued when its last user drops it, on any stream, and PyTorch's record_stream
// does nothing for others' memory. So a dropped frame is kept until the GPU has done all that was
// queued on it by then.
class GpuFrames : public std::enable_shared_from_this<GpuFrames> {
 public:
  static std::shared_ptr<GpuFrames> open(int device_id);

  virtual ~GpuFrames() = default;

  // Returns when the upright copy is complete. For one thread at a time.
  virtual Frame turned(const Frame& frame, Turn turn) = 0;

  // A copy of a device frame, made behind the work on that CUstream. Returns when it is complete.
  virtual Frame copied(const Frame& frame, Location to, void* stream) = 0;

  // The same frame, which comes back here when it is dropped.
  virtual Frame lend(Frame frame) = 0;
  // Releases dropped frames, and waits for the GPU if it has fallen far behind.
  virtual void collect() = 0;
  // Releases them all. From then on, dropping a frame waits for the GPU.
  virtual void close() = 0;
};

}  // namespace cudagray
