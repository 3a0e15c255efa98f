#pragma once

#include "core/device.hpp"

namespace cudagray {

// One with all of the device's multiprocessors, for one thread at a time. Its streams are its own,
// and its memory is the primary context's. None before CUDA 12.4, or where the driver refuses.
std::optional<Context> make_green_context(const Context& primary);

}  // namespace cudagray
