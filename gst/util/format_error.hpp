#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace cudagray {

// Caps that the element cannot take, or a buffer that does not hold the frame that they promise.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw FormatError(text_of(parts...));
}

}  // namespace cudagray
