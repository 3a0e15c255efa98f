// Takes the CUDA backend's place in a build without nvcc.
#include "cuda/cuda_backend.hpp"

namespace cudagray {

std::shared_ptr<Backend> open_cuda_backend(const Context& /*context*/) {
  throw NoGpuError("this plugin was built without CUDA");
}

}  // namespace cudagray
