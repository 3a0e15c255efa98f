#pragma once

#include "cuda/resources.hpp"

namespace cudagray {

// Waits for the work of all of a context's streams, for memory whose readers are not known.
//
// cudaDeviceSynchronize and cuCtxRecordEvent would spoil any graph that is being captured. cudaFree
// waits for the same work, and spoils none.
class Fence {
 public:
  explicit Fence(const Context& context);

  void wait();

 private:
  Context context_;
  Event event_;
  DeviceMemory token_;  // Taken beforehand, as the device may be full by then.
};

}  // namespace cudagray
