#pragma once

#include <string>
#include <vector>

namespace cudagray {

// The paths of a folder's own pictures, as their endings tell, with "9" before "10" and "a" beside
// "A". Hidden files are left out. Throws an OpenFailure.
std::vector<std::string> pictures_in(const std::string& folder);

// In which names that differ only in their letters' case are equal.
std::string folded(const std::string& name);

}  // namespace cudagray
