#pragma once

#include <array>
#include <utility>

// Widths and heights at which a frame is cut into bands, and none of them evenly.
inline constexpr std::array<std::pair<int, int>, 9> kBandEdges = {{
    {1283, 719},     // Two bands.
    {1915, 1081},    // Three.
    {2557, 1601},    // Four, the first too large for the kernel to write to the host.
    {3835, 2161},    // The most.
    {2'800'001, 1},  // Fewer rows than bands...
    {2'100'003, 2},
    {2'800'001, 3},
    {700'001, 7},  // ...and about as many.
    {5, 400'009},  // Rows that are mostly padding.
}};
