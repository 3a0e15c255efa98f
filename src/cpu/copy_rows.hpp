// Copies between planes that touch no byte outside the rows.
#pragma once

#include "image.hpp"

namespace cudagray {

void copy_rows(InputPlane from, OutputPlane to, FrameShape shape);

// For rows that a device reads next, and no CPU. Those of `to` must start on cache lines.
void copy_rows_past_cache(InputPlane from, OutputPlane to, FrameShape shape);

}  // namespace cudagray
