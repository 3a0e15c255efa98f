#pragma once

#include <cuda_runtime_api.h>

#include "core/conversion.hpp"

namespace cudagray {

// Any alignment is right, but without this one the kernel moves single bytes.
inline bool has_fast_alignment(InputPlane in, OutputPlane out) {
  return in.is_aligned(16) && out.is_aligned(4);
}

// Fails if the build has no code for the current device.
cudaError_t load_kernel();

// Queues one band of `out`. The planes are whole frames that the device can reach, and no byte
// outside their rows is touched.
void launch_kernel(const Conversion& conversion, InputPlane in, OutputPlane out, RowRange band,
                   cudaStream_t stream);

}  // namespace cudagray
