#pragma once

#include "command/options.hpp"

namespace cudagray {

// One line of JSON. What only an index tells is null for a source that cannot seek.
std::string info_of(const CommandOptions& options);

}  // namespace cudagray
