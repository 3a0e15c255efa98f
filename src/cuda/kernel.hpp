#pragma once

#include <cuda_runtime_api.h>

#include "core/boxes.hpp"
#include "core/gather.hpp"

namespace cudagray {

// Any alignment is right, but without this one the kernel moves single bytes.
inline bool has_fast_alignment(const InputImage& in) {
  return std::ranges::all_of(in, [](InputPlane plane) { return plane.is_aligned(16); });
}
inline bool has_fast_alignment(const InputImage& in, OutputPlane out) {
  return has_fast_alignment(in) && out.is_aligned(4UL * out.shape.pixel_size);
}

// The Python package has these in a shared library, which no exception may leave: each of its files
// has a C++ runtime of its own.
#pragma GCC visibility push(default)

// Fails if the build has no code for the current device.
cudaError_t load_kernel();

// Queues one band of the scaled picture, which must be all of it unless the conversion
// `keeps_rows`. The planes are whole frames that the device can reach, and no byte outside their
// rows is touched.
[[nodiscard]] cudaError_t launch_kernel(const Conversion& conversion, const InputImage& in,
                                        OutputPlane out, RowRange band, cudaStream_t stream);

[[nodiscard]] cudaError_t launch_boxes(const BoxJob& job, cudaStream_t stream);

[[nodiscard]] cudaError_t launch_gather(const Gather& gather, cudaStream_t stream);

#pragma GCC visibility pop

}  // namespace cudagray
