#include "cuda/staging.hpp"

#include <cuda.h>

#include <array>

#include "core/rounding.hpp"
#include "cuda/driver.hpp"

namespace cudagray {
namespace {

constexpr std::size_t kRowAlignment = 64;  // A cache line.

std::size_t stride_for(Location side, FrameShape shape) {
  return side == Location::kHost ? round_up(shape.row_bytes(), kRowAlignment) : 0;
}

OutputPlane plane_in(void* block, std::size_t offset, std::size_t stride) {
  return {block != nullptr && stride != 0 ? static_cast<std::uint8_t*>(block) + offset : nullptr,
          static_cast<std::ptrdiff_t>(stride)};
}

}  // namespace

Staging::Staging(const Route& route, std::atomic<std::uint64_t>& allocations) {
  const std::size_t in_stride = stride_for(route.from, route.shape);
  const std::size_t out_stride = stride_for(route.to, route.shape.gray());
  const std::size_t in_size = in_stride * route.shape.height;
  const std::size_t out_size = out_stride * route.shape.height;
  if (in_size + out_size == 0) {
    return;
  }
  const auto allocate = [&](DeviceMemory& frame, std::size_t size) {
    if (size != 0) {
      frame = make_device_memory(route.context, size);
      ++allocations;
    }
  };
  allocate(device_input_, in_size);
  allocate(device_output_, out_size);
  try {
    pinned_ = make_pinned_memory(route.context, in_size + out_size);
  } catch (const std::runtime_error& error) {
    pinning_failure_ = error.what();  // The driver can copy pageable memory itself, more slowly.
  }
  input_ = {plane_in(device_input_.get(), 0, in_stride), plane_in(pinned_.get(), 0, in_stride)};
  output_ = {plane_in(device_output_.get(), 0, out_stride),
             plane_in(pinned_.get(), in_size, out_stride)};
}

// Only the driver says how far a pinned block reaches, and an application may pin part of a buffer.
bool is_pinned(InputPlane plane, FrameShape shape) {
  using Query = cudaError_t(unsigned, const CUpointer_attribute*, void* const*, const void*);
  static Query* const query = driver_function<Query>("cuPointerGetAttributes", 7000);
  constexpr std::array kAsked = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  plane = plane.in_memory_order(shape.height);
  unsigned type = 0;
  const std::uint8_t* on_device = nullptr;
  const std::uint8_t* block = nullptr;
  std::size_t size = 0;
  void* const answers[] = {&type, &on_device, &block, &size};
  check(query(kAsked.size(), kAsked.data(), answers, plane.data), "cuPointerGetAttributes");
  return type == CU_MEMORYTYPE_HOST && on_device == plane.data &&
         plane.row(shape.height - 1) + shape.row_bytes() <= block + size;
}

}  // namespace cudagray
