#pragma once

#include <cuda_runtime_api.h>

#include "core/image.hpp"

namespace cudagray {

// Queues a copy in which a step to the right in `out` is `across` bytes in the input, and a step
// down is `in.stride`. That serves every quarter turn and mirror.
void launch_turn(InputPlane in, std::ptrdiff_t across, OutputPlane out, cudaStream_t stream);

}  // namespace cudagray
