#pragma once

#include "core/image.hpp"
#include "cuda/call.hpp"
#include "cuda/resources.hpp"

// A frame on the current device, with the pitch that GStreamer's CUDA pools would give it.
class DeviceImage {
 public:
  explicit DeviceImage(cudagray::PlaneShape shape) : shape_(shape) {
    void* memory = nullptr;
    cudagray::check(cudaMallocPitch(&memory, &pitch_, shape.row_bytes(), shape.height),
                    "cudaMallocPitch");
    memory_ = {memory, cudagray::Release{{0}, cudaFree}};
  }

  cudagray::OutputPlane output() const {
    return {static_cast<std::uint8_t*>(memory_.get()), std::ptrdiff_t(pitch_), shape_};
  }
  cudagray::InputPlane input() const { return output(); }

 private:
  cudagray::PlaneShape shape_;
  cudagray::DeviceMemory memory_;
  std::size_t pitch_ = 0;
};
