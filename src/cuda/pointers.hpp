// What the driver knows of an address.
#pragma once

#include <optional>

#include "core/device.hpp"
#include "core/image.hpp"

namespace cudagray {

// Whether the current context's copies and kernels can reach this host frame at its address.
bool is_pinned(InputPlane plane);

// `context_of`, with no word on why there may be no driver.
std::optional<Context> holder_of(const void* byte);

}  // namespace cudagray
