#pragma once

#include <cuda_runtime_api.h>

#include "core/image.hpp"
#include "pixel/formula.hpp"

namespace cudagray {

// Any alignment is right, but without this one the kernel moves single bytes.
inline bool has_fast_alignment(InputPlane in, OutputPlane out) {
  return in.is_aligned(16) && out.is_aligned(4);
}

// Fails if the build has no code for the current device.
cudaError_t load_gray_kernel();

// Queues the conversion of planes that the device can reach. It touches no byte outside their rows.
void launch_gray_kernel(InputPlane in, OutputPlane out, FrameShape shape, const Formula& formula,
                        cudaStream_t stream);

}  // namespace cudagray
