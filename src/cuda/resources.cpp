#include "cuda/resources.hpp"

#include "cuda/device_scope.hpp"
#include "cuda/error.hpp"

namespace cudagray {

// A buffer can be freed long after its element, when there is no bus left to report on.
void Release::operator()(void* resource) const noexcept {
  try {
    const DeviceScope scope(device_id);
    function(resource);
  } catch (const std::exception&) {
    function(resource);  // A handle names its own context, so this can still succeed.
  }
}

Stream make_stream(int device_id) {
  const DeviceScope scope(device_id);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  const auto destroy = [](void* handle) {
    return cudaStreamDestroy(static_cast<cudaStream_t>(handle));
  };
  return {stream, Release{device_id, destroy}};
}

PinnedMemory make_pinned_memory(int device_id, std::size_t size) {
  const DeviceScope scope(device_id);
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, size, cudaHostAllocPortable),
        "cudaHostAlloc of " + std::to_string(size) + " bytes");
  return {memory, Release{device_id, cudaFreeHost}};
}

DeviceImage::DeviceImage(int device_id, FrameShape shape)
    : memory_(nullptr, Release{device_id, cudaFree}) {
  const DeviceScope scope(device_id);
  void* memory = nullptr;
  check(cudaMallocPitch(&memory, &pitch_, shape.row_bytes(), shape.height),
        "cudaMallocPitch of " + std::to_string(shape.row_bytes() * shape.height) + " bytes");
  memory_.reset(static_cast<std::uint8_t*>(memory));
}

}  // namespace cudagray
