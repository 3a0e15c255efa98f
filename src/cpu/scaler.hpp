#pragma once

#include <vector>

#include "pixel/scale.hpp"

namespace cudagray {

// One thread's memory for scaling. The input turns grey a few rows at a time, and those are scaled
// while they are still in the cache.
struct Scaler {
  static constexpr int kBatchRows = 24;  // A multiple of each whole factor.

  explicit Scaler(const Conversion& largest);

  // Makes one band of the output, whose rows are `out`, from a whole frame. Allocates nothing.
  void scale_rows(const Conversion& conversion, const InputImage& in, OutputPlane out,
                  RowRange band);

  // Each has room for whole vectors past its end.
  std::vector<std::uint16_t> batch;
  std::vector<std::uint32_t> columns;       // Their weighted sums down one output row...
  std::vector<std::uint64_t> wide_columns;  // ...or here, where a pixel's sum may pass 31 bits.
  std::vector<std::int32_t> edge_pixels;    // Of each output column, and of the row's end.
  std::vector<std::uint32_t> edge_units;
  std::vector<std::uint32_t> sums_to_edges;
  std::vector<std::uint16_t> row;  // The output's grey.
  int width_of_edges = 0;          // The input's, which a crop can change.
};

}  // namespace cudagray
