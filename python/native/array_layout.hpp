// What an array's shape and strides mean, for a format of the element's table.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/image.hpp"

namespace cudagray {

// An array of uint8 or uint16, as DLPack describes it.
struct Array {
  std::uint8_t* data;
  int sample_size;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;  // In samples.
};

// These become Python's TypeError and ValueError.
struct WrongType : std::runtime_error {
  using std::runtime_error::runtime_error;
};
using WrongValue = std::invalid_argument;

// Images of one format and size, at equal distances in memory.
struct Batch {
  [[nodiscard]] OutputImage image(std::int64_t index) const;

  PixelFormat format;  // With the places of the colours in memory, which strides can reverse.
  OutputImage first;
  std::int64_t count;
  std::ptrdiff_t stride;
  bool has_batch_axis;
  bool is_direct;  // If not, the core has no loop for these strides, and `first` is only a size.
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
