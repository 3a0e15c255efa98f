#pragma once

#include "core/image.hpp"

namespace cudagray {

enum class Method { kBt601, kBt709, kAverage, kVideoconvert };

// All that decides a frame's output. Both sides have one size.
struct Conversion {
  ImageSpec in;
  ImageSpec out;
  Method method = Method::kBt601;

  // The input that a band of output rows is made from. Threads, uploads and kernels all ask here.
  [[nodiscard]] RowRange input_rows(RowRange band) const { return band; }

  // Whether a Converter that was made for `other` can do this one too.
  [[nodiscard]] bool needs_the_memory_of(const Conversion& other) const {
    return in.shape() == other.in.shape() && in.location == other.in.location &&
           out.shape() == other.out.shape() && out.location == other.out.location;
  }
};

}  // namespace cudagray
