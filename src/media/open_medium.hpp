// Which reader an input needs.
#pragma once

#include "media/input.hpp"
#include "media/medium.hpp"

namespace cudagray {

// By the bytes alone, so that a pipe is read as its file is. Both arguments must outlive the
// medium.
std::unique_ptr<Medium> open_medium(const Input& input, Reading& reading);

}  // namespace cudagray
