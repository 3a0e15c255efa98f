#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// Counts a grey frame's levels into 256 bins, on the default stream. Both pointers are the
// device's.
cudaError_t count_levels(const std::uint8_t* gray, int pitch, int width, int height,
                         unsigned* bins);
