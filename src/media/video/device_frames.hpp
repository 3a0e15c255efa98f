#pragma once

#include "media/gpu.hpp"

namespace cudagray {

// Room on a GPU for one of the many frames that are decoded ahead. To free memory there waits for
// all of the GPU's work, so frames of one size share slabs, and empty slabs are pooled.
std::shared_ptr<void> take_device_frame(Gpu& gpu, int device_id, std::size_t size);

}  // namespace cudagray
