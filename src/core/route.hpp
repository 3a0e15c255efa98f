// Where a frame is converted, and how `backend=fastest` chooses.
#pragma once

#include "core/conversion.hpp"

namespace cudagray {

enum class Memory { kPageable, kPinned, kDevice };
enum class Route { kGpu, kCpu, kCpuThenUpload };

// The CPU would have to copy a pageable frame for the GPU, and converts it in about that time. That
// holds for a pageable output too, unless it is much smaller than the input.
inline Route fastest_route(const Conversion& conversion, Memory input, Memory output) {
  if (input == Memory::kPageable) {
    return output == Memory::kDevice ? Route::kCpuThenUpload : Route::kCpu;
  }
  const bool copy_dominates = !conversion.scales();
  return input == Memory::kPinned && output == Memory::kPageable && copy_dominates ? Route::kCpu
                                                                                   : Route::kGpu;
}

}  // namespace cudagray
