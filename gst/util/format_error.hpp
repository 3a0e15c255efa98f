#pragma once

#include <stdexcept>

#include "core/text.hpp"

namespace cudagray {

// Caps that the element cannot take, or a buffer that does not hold the frame that they promise.
struct FormatError : std::runtime_error {
  template <typename... Parts>
  explicit FormatError(const Parts&... parts) : std::runtime_error(text_of(parts...)) {}
};

}  // namespace cudagray
