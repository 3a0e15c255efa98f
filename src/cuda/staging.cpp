#include "cuda/staging.hpp"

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

Staging::Staging(const Conversion& conversion, const Context& context, const Policy& policy,
                 std::atomic<std::uint64_t>& allocations) {
  const ImageSpec& in = conversion.in;
  const ImageSpec& out = conversion.out;
  const std::size_t in_size = plane_size_for(in) * in.format->planes;
  const std::size_t out_size = plane_size_for(out);
  const std::size_t pinned_in_size = policy.is_fastest() ? 0 : in_size;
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
            image_in(policy.is_fastest() ? nullptr : pinned_.get(), 0, in)};
  output_ = {image_in(device_output_.get(), 0, out), image_in(pinned_.get(), pinned_in_size, out)};
}

}  // namespace cudagray
