// Takes the place of gpu_frames.cpp in a build without nvcc.
#include "native/gpu_frames.hpp"

#include <stdexcept>

namespace cudagray {

std::shared_ptr<GpuFrames> GpuFrames::open(int /*device_id*/) {
  throw std::runtime_error("this package was built without CUDA");
}

}  // namespace cudagray
