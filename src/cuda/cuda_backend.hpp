#pragma once

#include "core/backend.hpp"

namespace cudagray {

// Throws NoGpuError where there is no driver or no device at all, and WrongBuildError where the
// driver is too old or the kernel has no code for the device.
std::shared_ptr<Backend> open_cuda_backend(const Context& context);

}  // namespace cudagray
