// From a caller's views to the core's images. Each fault is a std::invalid_argument.
#pragma once

#include "core/conversion.hpp"
#include "core/device.hpp"

namespace cudagray {

// Looks at no pointer and no stride.
Conversion conversion_for(const InputView& in, const OutputView& out, const Options& options);

// To find out whether the host can read a view takes a system call, and so as long as a tiny frame.
enum class HostPointers { kProbe, kTrust };

// The views of one call, which are known to suit their conversion.
struct Images {
  Images(const Conversion& conversion, const InputView& from, const OutputView& to, void* stream,
         HostPointers host_pointers = HostPointers::kProbe);

  InputImage in;
  OutputImage out;
  Context context;  // Of those on the device, as far as `allocation_at` tells.
};

// The one context that both name, each of which may leave its handle or its device open.
Context common_context(const Context& first, const Context& second);

}  // namespace cudagray
