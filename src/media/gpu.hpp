#pragma once

#include "core/device.hpp"
#include "pixel/turn.hpp"

struct AVHWDeviceContext;

namespace cudagray {

// What one reader needs of a GPU besides conversion. It has a stream of its own.
class Gpu {
 public:
  // `context` is an open device's.
  static std::unique_ptr<Gpu> open(const Context& context);
  virtual ~Gpu() = default;

  // The memory may outlive this.
  virtual std::shared_ptr<void> allocate(std::size_t size) = 0;
  // Returns when `out` is complete.
  virtual void turn(InputPlane in, Turn turn, OutputPlane out) = 0;

  // Makes NVDEC work in this context, and write its frames on this stream.
  virtual void lend_to(AVHWDeviceContext& device) = 0;
  // Returns when those frames are complete.
  virtual void wait() = 0;
};

}  // namespace cudagray
