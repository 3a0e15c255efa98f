#pragma once

#include "image.hpp"
#include "weights.hpp"

namespace cudagray {

// Converts with the best instruction set that the CPU has. It touches no byte outside the rows.
void convert_rows(InputPlane in, OutputPlane out, FrameShape shape, const Weights& weights);

}  // namespace cudagray
