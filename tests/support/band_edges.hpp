#pragma once

#include <array>
#include <utility>

// Widths and heights at which a frame is cut into bands, and none of them evenly.
inline constexpr std::array<std::pair<int, int>, 9> kBandEdges = {{
    {1283, 719},   // Two bands.
    {1915, 1081},  // Three.
    {2557, 1601},  // Four, the first too large for the kernel to write to the host.
    {3835, 2161},  // The most.
    {262'143, 1},  // The longest rows: one alone...
    {262'143, 4},  // ...the fewest that are cut...
    {262'143, 8},  // ...and bands of one row.
    {262'143, 17},
    {5, 262'143},  // Rows that are mostly padding.
}};
