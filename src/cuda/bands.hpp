// How a frame is cut into bands of rows, so that its copies and its kernel overlap.
#pragma once

#include <vector>

#include "core/image.hpp"

namespace cudagray {

// Top down, none empty, and together the whole frame.
using Bands = std::vector<RowRange>;

inline Bands one_band(FrameShape shape) { return {{0, shape.height}}; }

// Only the last band's kernel and download have no upload to hide behind, so each band is half of
// the one before.
Bands tapered_bands(FrameShape shape);

// For frames that the CPU copies too. The first band must be short as well, so all are alike.
Bands even_bands(FrameShape shape);

// For pinned frames. Luma's download is too long to hide behind an upload of half its rows.
inline Bands pinned_bands(FrameShape shape) {
  return shape.pixel_size > 2 ? tapered_bands(shape) : even_bands(shape);
}

}  // namespace cudagray
