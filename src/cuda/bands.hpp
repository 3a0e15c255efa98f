// How a frame is cut into bands of rows, so that its copies and its kernel overlap.
#pragma once

#include <vector>

#include "image.hpp"

namespace cudagray {

// Top down, none empty, and together the whole frame.
using Bands = std::vector<RowRange>;

// For frames that the GPU reaches where they are. Only the last band's kernel and download have no
// upload to hide behind, so each band is half of the one before.
Bands tapered_bands(FrameShape shape);

// For frames that the CPU copies too. The first band must be short as well, so all are alike.
Bands even_bands(FrameShape shape);

}  // namespace cudagray
