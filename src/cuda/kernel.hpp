#pragma once

#include <cuda_runtime_api.h>

#include "core/conversion.hpp"

namespace cudagray {

// Any alignment is right, but without this one the kernel moves single bytes.
inline bool has_fast_alignment(const InputImage& in) {
  return std::ranges::all_of(in, [](InputPlane plane) { return plane.is_aligned(16); });
}
inline bool has_fast_alignment(const InputImage& in, OutputPlane out) {
  return has_fast_alignment(in) && out.is_aligned(4UL * out.shape.pixel_size);
}

// Fails if the build has no code for the current device.
cudaError_t load_kernel();

// Queues one band of `out`. The planes are whole frames that the device can reach, and no byte
// outside their rows is touched.
void launch_kernel(const Conversion& conversion, const InputImage& in, OutputPlane out,
                   RowRange band, cudaStream_t stream);

}  // namespace cudagray
