#pragma once

#include <sstream>
#include <stdexcept>

namespace cudagray {

// Caps that the element cannot take, or a buffer that does not hold the frame that they promise.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  throw FormatError(text.str());
}

}  // namespace cudagray
