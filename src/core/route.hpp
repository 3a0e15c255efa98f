// Where a frame is converted, and how `backend=fastest` chooses.
#pragma once

#include "core/image.hpp"

namespace cudagray {

enum class Memory { kPageable, kPinned, kDevice };
enum class Route { kGpu, kCpu, kCpuThenUpload };

// The CPU would have to copy a pageable frame for the GPU, and converts it in about that time.
constexpr Route fastest_route(Memory input, Location output) {
  if (input != Memory::kPageable) {
    return Route::kGpu;
  }
  return output == Location::kHost ? Route::kCpu : Route::kCpuThenUpload;
}

}  // namespace cudagray
