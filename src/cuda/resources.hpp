// Owners of CUDA resources. Each frees on its own device, from any thread.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "image.hpp"

namespace cudagray {

struct Release {
  int device_id;
  cudaError_t (*function)(void*);

  void operator()(void* resource) const noexcept;
};

using Stream = std::unique_ptr<CUstream_st, Release>;
using PinnedMemory = std::unique_ptr<void, Release>;

// Non-blocking, so that it never waits for the application's work on the default stream.
Stream make_stream(int device_id);

PinnedMemory make_pinned_memory(int device_id, std::size_t size);

// A frame in device memory, with aligned rows.
class DeviceImage {
 public:
  DeviceImage(int device_id, FrameShape shape);

  [[nodiscard]] InputPlane input() const { return {memory_.get(), pitch_}; }
  [[nodiscard]] OutputPlane output() const { return {memory_.get(), pitch_}; }

 private:
  std::unique_ptr<std::uint8_t, Release> memory_;
  std::size_t pitch_ = 0;
};

}  // namespace cudagray
