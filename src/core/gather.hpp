#pragma once

#include <cstddef>
#include <cstdint>

namespace cudagray {

// Frames of one shape on a GPU, and their places in a block with tight rows. Beside a model whose
// kernels fill the GPU, each launch waits for one of those, so they are copied by one.
struct Gather {
  static constexpr unsigned kMostFrames = 128;

  const std::uint8_t* in[kMostFrames];
  std::uint8_t* out[kMostFrames];
  unsigned count;
  unsigned rows;
  std::size_t row_bytes;
  std::size_t in_stride;
};

}  // namespace cudagray
