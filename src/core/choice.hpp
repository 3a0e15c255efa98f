// What a policy comes to: a device, and then a converter, either of which may fall back to the CPU.
#pragma once

#include <functional>

#include "core/frame_converter.hpp"

namespace cudagray {

// `is_expected` where the policy accepts a machine without a GPU as it is.
using OnFallback = std::function<void(const char* reason, bool is_expected)>;

// The policy decides whether a failure of `open` is an error.
Device choose_device(const Policy& policy, const std::function<Device()>& open,
                     const OnFallback& on_fallback);

// "cpu", "cuda" or "fastest".
const char* backend_in_use(const Device& device, const Policy& policy);

// Frames on the device must belong to its context. Each cudaMalloc adds one to `allocations`.
std::unique_ptr<FrameConverter> make_converter(const Conversion& conversion, const Device& device,
                                               const Policy& policy,
                                               std::atomic<std::uint64_t>& allocations,
                                               const OnFallback& on_fallback);

}  // namespace cudagray
