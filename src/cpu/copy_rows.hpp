#pragma once

#include "core/image.hpp"

namespace cudagray {

// Faster than memcpy on rows that no cache holds. It touches no byte outside them.
void copy_rows(InputPlane from, OutputPlane to, FrameShape shape);

}  // namespace cudagray
