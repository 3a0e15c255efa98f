// The steps put together: read, level, write. Both backends' loops are written once over them.
#pragma once

#include <type_traits>

#include "pixel/level.hpp"
#include "pixel/read.hpp"
#include "pixel/write.hpp"

namespace cudagray {

// Little-endian samples in memory, at any alignment.
template <typename Sample>
struct MemoryRow {
  const std::uint8_t* bytes;

  CUDAGRAY_HOST_DEVICE std::uint32_t operator[](std::ptrdiff_t index) const {
    return sizeof(Sample) == 1 ? bytes[index] : bytes[2 * index] | bytes[2 * index + 1] << 8;
  }
};

CUDAGRAY_HOST_DEVICE inline int clamped(int value, int least, int most) {
  return value < least ? least : value > most ? most : value;
}

// The work for one band, whose rows count from its own top on both sides. Only the reader is a
// type, as each instance is compiled for every GPU architecture and every instruction set. The
// loops choose among the other steps for many pixels at once, which costs next to nothing.
template <typename Reader>
struct Steps {
  static constexpr int kMargin = Reader::kMargin;
  using Row = MemoryRow<typename Reader::Sample>;

  Reader read;
  bool keeps_levels;
  Levels level;
  Writer write;
  InputImage in;
  OutputPlane out;
  // A pixel within the margin of the frame's border repeats the nearest one that is not.
  int repeats_above;
  int last_top;  // The last input row at which a pixel's rows begin.

  // Where the rows of output row `y` begin.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE int top_of(int y) const {
    return kMargin == 0 ? y : clamped(y - repeats_above, 0, last_top);
  }

  // The rows from `top` down, plane by plane.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Row input_row(int top, int index) const {
    return {in.planes[index % Reader::kPlanes].row(top + index / Reader::kPlanes)};
  }

  CUDAGRAY_HOST_DEVICE void convert_pixel(int x, int y) const {
    const int top = top_of(y);
    Row rows[Reader::kRows];
    for (int index = 0; index < Reader::kRows; ++index) {
      rows[index] = input_row(top, index);
    }
    const int center = kMargin == 0 ? x : clamped(x, kMargin, out.shape.width - 1 - kMargin);
    write(out.row(y), x, level(read(rows, center, top)));
  }
};

// Calls `use` with the type of the format's reader. False if the format is of a kind that has none.
constexpr bool with_reader(const PixelFormat& format, auto use) {
  using Byte = std::uint8_t;
  using Word = std::uint16_t;
  const auto offer = [&]<typename Reader>(std::type_identity<Reader> type) {
    const bool any_word = std::same_as<Reader, WordReader>;
    const bool plain = format.shift == 0 && !format.big_endian &&
                       (format.depth > 8) == std::same_as<typename Reader::Sample, Word>;
    if (format.pixel_size != Reader::kPixelSize || format.planes != Reader::kPlanes ||
        !(any_word || plain)) {
      return false;
    }
    use(type);
    return true;
  };
  const auto among = [&]<typename... Readers>() {
    return (offer(std::type_identity<Readers>()) || ...);
  };
  switch (format.model) {
    case ColorModel::kRgb:
      return among.template operator()<RgbReader<Byte, 3>, RgbReader<Byte, 4>, RgbReader<Word, 4>,
                                       RgbReader<Byte, 1, 3>, RgbReader<Word, 1, 3>>();
    case ColorModel::kBayer:
      return among.template operator()<BayerReader<Byte>, BayerReader<Word>>();
    default: return among.template operator()<ByteReader, WordReader>();
  }
}

constexpr bool has_reader(const PixelFormat& format) {
  return with_reader(format, [](auto /*type*/) {});
}

// Calls `use` with the Steps for one band of `out`. The images are whole frames.
void with_steps(Conversion conversion, const InputImage& in, OutputPlane out, RowRange band,
                auto use) {
  const RowRange rows = conversion.input_rows(band);
  conversion.origin.y += rows.begin;
  const Levels levels(conversion.in.range, conversion.input_depth(),
                      (1U << conversion.out.format->depth) - 1);
  with_reader(*conversion.in.format, [&]<typename Reader>(std::type_identity<Reader>) {
    use(Steps<Reader>{.read = Reader(conversion),
                      .keeps_levels = conversion.keeps_levels(),
                      .level = levels,
                      .write = Writer(conversion.out),
                      .in = in.part(rows),
                      .out = out.part(band),
                      .repeats_above = rows.begin + Reader::kMargin - band.begin,
                      .last_top = rows.count() - 1 - 2 * Reader::kMargin});
  });
}

}  // namespace cudagray
