#pragma once

#include "formula.hpp"
#include "image.hpp"

namespace cudagray {

// Converts with the best instruction set that the CPU has. It touches no byte outside the rows.
void convert_rows(InputPlane in, OutputPlane out, FrameShape shape, const Formula& formula);

}  // namespace cudagray
