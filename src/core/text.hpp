#pragma once

#include <sstream>
#include <string>

namespace cudagray {

template <typename... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

}  // namespace cudagray
