// Owners of CUDA resources. Each frees in its own context, from any thread.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "context.hpp"
#include "image.hpp"

namespace cudagray {

struct Release {
  Context context;
  cudaError_t (*function)(void*);

  void operator()(void* resource) const noexcept;
};

using Stream = std::unique_ptr<CUstream_st, Release>;
using PinnedMemory = std::unique_ptr<void, Release>;

Stream make_stream(const Context& context, unsigned flags);

PinnedMemory make_pinned_memory(const Context& context, std::size_t size);

// A frame in device memory, with aligned rows.
class DeviceImage {
 public:
  DeviceImage(const Context& context, FrameShape shape);

  [[nodiscard]] InputPlane input() const { return {memory_.get(), pitch_}; }
  [[nodiscard]] OutputPlane output() const { return {memory_.get(), pitch_}; }

 private:
  std::unique_ptr<std::uint8_t, Release> memory_;
  std::size_t pitch_ = 0;
};

}  // namespace cudagray
