#pragma once

#include <memory>
#include <new>
#include <tuple>

#include "pixel/scale.hpp"

namespace cudagray {

// One thread's memory for scaling. The input turns grey a few rows at a time, and those are scaled
// while they are still in the cache.
struct Scaler {
  static constexpr int kBatchRows = 24;  // A multiple of each whole factor.
  static constexpr int kLines = 4;

  static constexpr std::align_val_t kAlignment{64};  // No vector straddles two cache lines.

  struct Free {
    void operator()(void* memory) const { operator delete(memory, kAlignment); }
  };
  template <typename Value>
  using Array = std::unique_ptr<Value, Free>;

  // For any crop and any scaled picture up to these widths.
  Scaler(int in_width, int out_width);

  // Makes one band of the scaled picture, whose rows are `out`, from a whole frame. The crop may
  // overhang that. Allocates nothing.
  void scale_rows(const Conversion& conversion, const InputImage& in, OutputPlane out,
                  RowRange band);

  // Each has room for whole vectors past its end.
  Array<std::uint16_t> batch;
  Array<std::uint16_t> row;  // The output's grey, with room for a row of bytes for each line.
  // The weighted sums of the columns down one output row, in as few bits as hold them.
  std::size_t line_size;
  Array<std::uint16_t> short_columns;  // Several lines, which share each look into the table.
  Array<std::uint32_t> columns;
  Array<std::uint64_t> wide_columns;
  Array<std::uint32_t> sums;  // Along that row.

  // What the loops along a row look up. Each way of scaling lays it out for itself.
  std::size_t table_size;
  Array<std::int32_t> table;
  std::tuple<int, int, ScaleMethod, int> table_is_for;  // Both widths, the method and the way.
};

}  // namespace cudagray
