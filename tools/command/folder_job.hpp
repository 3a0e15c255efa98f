// cudagray FOLDER FOLDER
#pragma once

#include "command/options.hpp"

namespace cudagray {

// Converts each picture to a file of its own, on all cores. A bad one is named, and the others go
// on. Returns how many failed, or none if the options' `interrupted` cut the job short.
std::optional<std::size_t> convert_folder(const CommandOptions& options,
                                          const std::vector<std::string>& files);

}  // namespace cudagray
