// How a frame crosses PCIe: in bands of output rows, so that its copies and its kernel overlap.
// These are pure choices, with no CUDA call.
#pragma once

#include <vector>

#include "core/conversion.hpp"

namespace cudagray {

// Top down, none empty, and together the whole frame.
using Bands = std::vector<RowRange>;

// Only the last band's kernel and download have no upload to hide behind, so each band is half of
// the one before.
Bands tapered_bands(const Conversion& conversion);

// For frames that the CPU copies too. The first band must be short as well, so all are alike.
Bands even_bands(const Conversion& conversion);

// For frames that the GPU reaches as they are.
Bands pinned_bands(const Conversion& conversion);

// Whether the frame will mostly wait for its turn, behind this much of the process's other uploads.
// Those overlap with it, so it needs no bands of its own.
bool is_pcie_busy(const Conversion& conversion, std::size_t bytes_ahead);

// Up to this, the kernel writes a band to the host sooner than a separate download would.
inline constexpr std::size_t kMostBytesWrittenToHost = 1'000'000;

}  // namespace cudagray
