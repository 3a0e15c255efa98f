// What the driver knows of an address.
#pragma once

#include <optional>

#include "core/device.hpp"
#include "core/image.hpp"

namespace cudagray {

// Whether the current context's copies and kernels can reach this host frame at its address.
bool is_pinned(InputPlane plane);

// `allocation_at`, with no word on why there may be no driver.
std::optional<Allocation> query_allocation(const void* byte);

}  // namespace cudagray
