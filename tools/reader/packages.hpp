#pragma once

#include <string>

namespace cudagray {

// What to install for an element, a media type or a URI's scheme, as the end of a sentence.
std::string advice_for(const std::string& missing);

}  // namespace cudagray
