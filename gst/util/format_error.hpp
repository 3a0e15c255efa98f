#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace cudagray {

template <typename... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// Caps that the element cannot take, or a buffer that does not hold the frame that they promise.
struct FormatError : std::runtime_error {
  template <typename... Parts>
  explicit FormatError(const Parts&... parts) : std::runtime_error(text_of(parts...)) {}
};

}  // namespace cudagray
