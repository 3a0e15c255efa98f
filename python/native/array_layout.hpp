// What an array's shape and strides mean, for a format of the core's table.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/image.hpp"

namespace cudagray {

// An array, as DLPack describes it.
struct Array {
  std::uint8_t* data;
  int sample_size;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;  // In samples.
  Location location;
  bool is_float;
};

// These become Python's TypeError and ValueError.
struct WrongType : std::runtime_error {
  using std::runtime_error::runtime_error;
};
using WrongValue = std::invalid_argument;

// Images of one format and size, at equal distances in memory.
struct Batch {
  // As one tall image, which they must be if there are several.
  [[nodiscard]] OutputView view(std::int64_t index, std::int64_t images) const;

  // The table's name for the samples as they lie, which strides can make another than the user's.
  // Null if it has none, or if a view cannot have these strides. `first` is then only a size.
  const PixelFormat* format;
  OutputImage first;
  Location location;
  std::int64_t count;
  std::ptrdiff_t stride;
  std::span<const std::int64_t> leading;  // The sides that count the images.
  bool has_packed_colors;
};

// `as_planes` is for a copy of packed RGB whose channel axis has been moved before the rows.
Batch input_batch(const Array& array, std::string_view name, bool as_planes);
Batch output_batch(const Array& array);

// By their first and last bytes alone.
bool may_overlap(const Array& one, const Array& other);

// As Python writes a tuple.
std::string shape_text(std::span<const std::int64_t> shape);

}  // namespace cudagray
