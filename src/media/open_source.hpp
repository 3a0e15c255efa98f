// Which reader an input needs.
#pragma once

#include "media/input.hpp"
#include "media/source.hpp"

namespace cudagray {

// By the bytes alone, so that a pipe is read as its file is. Both arguments must outlive the
// source.
std::unique_ptr<Source> open_source(const Input& input, Reading& reading);

}  // namespace cudagray
