#pragma once

#include "weights.hpp"

namespace cudagray {

// How a pixel's bytes become grey. Only the kernel and the row functions look inside.
using Formula = Weights;

}  // namespace cudagray
