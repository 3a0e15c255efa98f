// The steps put together: read, level, scale, write. Both backends' loops are written over them.
#pragma once

#include <type_traits>

#include "pixel/level.hpp"
#include "pixel/read.hpp"
#include "pixel/scale.hpp"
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

// The work for one band of the scaled picture. `in` holds the rows that it needs, at the input's
// whole width. Only the reader is a type, as each
// instance is compiled for every GPU architecture and every instruction set. The loops choose among
// the other steps for many pixels at once, which costs next to nothing.
template <typename Reader>
struct Steps {
  static constexpr int kMargin = Reader::kMargin;
  using Row = MemoryRow<typename Reader::Sample>;

  Reader read;
  bool keeps_levels;
  Levels level;
  SampleWriter write;
  InputImage in;
  OutputPlane out;
  int left;              // Where the crop begins in a row of `in`.
  int first_input_row;   // Where `in` begins, from the crop's top.
  int first_output_row;  // Where the band does.
  int last_top;          // The last row of `in` at which a pixel's rows begin.

  [[nodiscard]] CUDAGRAY_HOST_DEVICE int input_width() const { return in.planes[0].shape.width; }

  // Where in `in` the rows begin that give the grey of a row of the crop. A pixel within the
  // margin of the frame's border repeats the nearest one that is not.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE int top_for(int crop_row) const {
    const int top = crop_row - first_input_row - kMargin;
    return kMargin == 0 ? top : clamped(top, 0, last_top);
  }

  // The rows from `top` down, plane by plane.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE Row input_row(int top, int index) const {
    return {in.planes[index % Reader::kPlanes].row(top + index / Reader::kPlanes)};
  }

  // `x` counts the columns of `in`. The image may be another, `offset` bytes from that.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE std::uint32_t gray_at(int x, int top,
                                                           std::ptrdiff_t offset = 0) const {
    Row rows[Reader::kRows];
    for (int index = 0; index < Reader::kRows; ++index) {
      rows[index] = {input_row(top, index).bytes + offset};
    }
    const int center = kMargin == 0 ? x : clamped(x, kMargin, input_width() - 1 - kMargin);
    const std::uint32_t value = read(rows, center, top);
    return keeps_levels ? value : level(value);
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

// Calls `use` with the Steps for one band of the scaled picture. `in` is a whole frame.
void with_steps(Conversion conversion, const InputImage& in, OutputPlane out, RowRange band,
                auto use) {
  const RowRange rows = conversion.input_rows(band);
  conversion.origin.y += rows.begin;
  const Levels levels(conversion.in.range, conversion.input_depth(), conversion.white());
  with_reader(*conversion.in.format, [&]<typename Reader>(std::type_identity<Reader>) {
    use(Steps<Reader>{.read = Reader(conversion),
                      .keeps_levels = conversion.keeps_levels(),
                      .level = levels,
                      .write = SampleWriter(conversion),
                      .in = in.part(rows),
                      .out = out,
                      .left = conversion.source().x,
                      .first_input_row = rows.begin - conversion.source().y,
                      .first_output_row = band.begin,
                      .last_top = rows.count() - 1 - 2 * Reader::kMargin});
  });
}

}  // namespace cudagray
