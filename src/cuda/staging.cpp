#include "cuda/staging.hpp"

#include <cuda.h>

#include <array>

#include "cuda/call.hpp"

namespace cudagray {
namespace {

constexpr std::size_t kRowAlignment = 64;  // A cache line.

std::size_t stride_for(const ImageSpec& side) {
  return side.on_host() ? round_up(side.shape().row_bytes(), kRowAlignment) : 0;
}

std::size_t plane_size_for(const ImageSpec& side) { return stride_for(side) * side.height; }

OutputImage image_in(void* block, std::size_t offset, const ImageSpec& side) {
  OutputImage image{{}, side.format->planes};
  for (int plane = 0; block != nullptr && side.on_host() && plane < image.count; ++plane) {
    image.planes[plane] = {
        static_cast<std::uint8_t*>(block) + offset + plane * plane_size_for(side),
        static_cast<std::ptrdiff_t>(stride_for(side)), side.shape()};
  }
  return image;
}

}  // namespace

Staging::Staging(const Conversion& conversion, const Backend& backend,
                 std::atomic<std::uint64_t>& allocations) {
  const Context& context = backend.context;
  const ImageSpec& in = conversion.in;
  const ImageSpec& out = conversion.out;
  const std::size_t in_size = plane_size_for(in) * in.format->planes;
  const std::size_t out_size = plane_size_for(out);
  const std::size_t pinned_in_size = backend.fastest ? 0 : in_size;
  const auto allocate = [&](DeviceMemory& frame, std::size_t size) {
    if (size != 0) {
      frame = make_device_memory(context, size);
      ++allocations;
    }
  };
  allocate(device_input_, in_size);
  allocate(device_output_, out_size);
  try {
    if (const std::size_t size = pinned_in_size + out_size; size != 0) {
      pinned_ = allocate_pinned(context, size);
    }
  } catch (const std::runtime_error& error) {
    pinning_failure_ = error.what();  // The driver can copy pageable memory itself, more slowly.
  }
  input_ = {image_in(device_input_.get(), 0, in),
            image_in(backend.fastest ? nullptr : pinned_.get(), 0, in)};
  output_ = {image_in(device_output_.get(), 0, out), image_in(pinned_.get(), pinned_in_size, out)};
}

// Only the driver says how far a pinned block reaches, and an application may pin part of a buffer.
bool is_pinned(InputPlane plane) {
  using Query = cudaError_t(unsigned, const CUpointer_attribute*, void* const*, const void*);
  static Query* const query = driver_function<Query>("cuPointerGetAttributes", 7000);
  constexpr std::array kAsked = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  plane = plane.in_memory_order();
  unsigned type = 0;
  const std::uint8_t* on_device = nullptr;
  const std::uint8_t* block = nullptr;
  std::size_t size = 0;
  void* const answers[] = {&type, &on_device, &block, &size};
  check(query(kAsked.size(), kAsked.data(), answers, plane.data), "cuPointerGetAttributes");
  return type == CU_MEMORYTYPE_HOST && on_device == plane.data &&
         plane.row(plane.shape.height - 1) + plane.shape.row_bytes() <= block + size;
}

}  // namespace cudagray
