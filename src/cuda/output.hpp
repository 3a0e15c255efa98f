// For the kernels that crop, turn, add borders and write floats: where their grey goes.
#pragma once

#include <cuda_runtime.h>

#include "cuda/launch.hpp"
#include "pixel/formula.hpp"

namespace cudagray {

// A launch's first blocks fill these, so that they need no launch of their own.
struct Borders {
  static constexpr unsigned kBlockPixels = 1024;

  Rect parts[2];
  unsigned first_pixels;
  unsigned pixels;
  unsigned blocks;
  std::uint32_t gray;

  explicit Borders(const Conversion& conversion) : gray(conversion.border()) {
    std::ranges::copy(borders_around(conversion.geometry().to, conversion.out.extent()), parts);
    first_pixels = 1U * parts[0].width * parts[0].height;
    pixels = first_pixels + 1U * parts[1].width * parts[1].height;
    blocks = divide_up(pixels, kBlockPixels);
  }

  __device__ void fill(const OutputPlane& out, const PixelWriter& write) const {
    const unsigned end = (blockIdx.x + 1) * kBlockPixels;
#pragma unroll 1
    for (unsigned index = end - kBlockPixels + threadIdx.x; index < end && index < pixels;
         index += blockDim.x) {
      const bool is_first = index < first_pixels;
      const Rect part = is_first ? parts[0] : parts[1];
      const auto place = static_cast<int>(is_first ? index : index - first_pixels);
      write(out.cropped({part.x + place % part.width, part.y + place / part.width, 1, 1}).data,
            gray);
    }
  }
};

}  // namespace cudagray
