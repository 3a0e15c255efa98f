#pragma once

#include "core/image.hpp"
#include "pixel/formula.hpp"

namespace cudagray {

// Converts with the best instruction set that the CPU has. It touches no byte outside the rows.
void convert_rows(InputPlane in, OutputPlane out, FrameShape shape, const Formula& formula);

}  // namespace cudagray
