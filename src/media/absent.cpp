// Takes the place of gpu.cpp in a build without nvcc.
#include "media/gpu.hpp"

namespace cudagray {

std::unique_ptr<Gpu> Gpu::open(const Context& /*context*/) {
  throw NoGpuError(NoGpuError::kAbsent, "cudagray was built without CUDA");
}

}  // namespace cudagray
