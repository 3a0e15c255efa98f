#pragma once

#include <cuda_runtime_api.h>

#include "image.hpp"
#include "weights.hpp"

namespace cudagray {

// Queues the conversion of device planes. It touches no byte outside their rows. Any alignment
// is right; rows that start on multiples of 16 bytes are fast.
void launch_gray_kernel(InputPlane in, OutputPlane out, FrameShape shape, const Weights& weights,
                        cudaStream_t stream);

}  // namespace cudagray
