#pragma once

#include "backend.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

// The frames that a route's host sides pass through. A side on the device has null planes.
class Staging {
 public:
  struct Side {
    OutputPlane device{};
    OutputPlane pinned{};  // For frames in ordinary memory. Null too if the host cannot pin.
  };

  explicit Staging(const Route& route);

  [[nodiscard]] const Side& input() const { return input_; }
  [[nodiscard]] const Side& output() const { return output_; }

 private:
  DeviceMemory device_;
  PinnedMemory pinned_;
  Side input_;
  Side output_;
};

// Whether the current context's copies and kernels can reach this host frame at its address.
bool is_pinned(InputPlane plane, FrameShape shape);

}  // namespace cudagray
