// From a caller's views to the core's images. Each fault is a std::invalid_argument.
#pragma once

#include "core/conversion.hpp"
#include "core/device.hpp"

namespace cudagray {

// Looks at no pointer and no stride.
Conversion conversion_for(const InputView& in, const OutputView& out, const Options& options);

// The views of one call, which are known to suit their conversion.
struct Images {
  Images(const Conversion& conversion, const InputView& from, const OutputView& to, void* stream);

  InputImage in;
  OutputImage out;
  Context context;  // Of those on the device, as far as `context_of` tells.
};

// The one context that both name, each of which may leave its handle or its device open.
Context common_context(const Context& first, const Context& second);

}  // namespace cudagray
