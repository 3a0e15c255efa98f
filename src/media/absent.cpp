// Takes the place of gpu.cpp in a build without nvcc.
#include "media/gpu.hpp"

namespace cudagray {

std::unique_ptr<Gpu> Gpu::open(const Context& /*context*/) {
  throw NoGpuError(NoGpuError::kAbsent, "cudagray was built without CUDA");
}

// No device can be open, so nothing asks for these.
std::unique_ptr<NvdecContext> NvdecContext::open(const Context& /*primary*/) { return nullptr; }
BesideCaptures::BesideCaptures(bool /*uses_cuda*/) {}
BesideCaptures::~BesideCaptures() { mode_.reset(); }
int nvdec_engines(const Context& /*context*/) { return 1; }
std::size_t free_memory(const Context& /*context*/) { return 0; }

}  // namespace cudagray
