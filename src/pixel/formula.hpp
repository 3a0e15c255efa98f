// The steps put together: read, level, write. Both backends' loops are written once over them.
#pragma once

#include <variant>

#include "pixel/level.hpp"
#include "pixel/read.hpp"

namespace cudagray {

// The last step. A backend overloads it for rows that it holds in registers.
CUDAGRAY_HOST_DEVICE inline void write(std::uint8_t* row, std::size_t x, std::uint32_t gray) {
  row[x] = static_cast<std::uint8_t>(gray);
}

template <typename Reader, typename Leveler>
struct Steps {
  static constexpr int kPixelSize = Reader::kPixelSize;

  Reader read;
  Leveler level;

  template <typename InputRow, typename OutputRow>
  CUDAGRAY_HOST_DEVICE void operator()(const InputRow& in, OutputRow&& out, std::size_t x) const {
    write(out, x, level(read(in, x)));
  }
};

// Each of these is compiled for every GPU architecture and every instruction set.
using Formula = std::variant<Steps<LumaReader<1>, Levels>, Steps<LumaReader<2>, Levels>,
                             Steps<RgbReader<3>, SameLevels>, Steps<RgbReader<3>, Levels>,
                             Steps<RgbReader<4>, SameLevels>, Steps<RgbReader<4>, Levels>>;

// Whether the steps know this kind of layout.
constexpr bool has_formula(const PixelFormat& format) {
  const bool in_bytes = format.depth == 8;
  const bool atop_a_word = format.depth <= kDeepestExactLevels && format.depth + format.shift == 16;
  return format.model == ColorModel::kRgb
             ? in_bytes && format.pixel_size >= 3 && format.pixel_size <= 4
             : (in_bytes || atop_a_word) && format.pixel_size <= 2;
}

inline Formula formula_for(const Conversion& conversion) {
  const PixelFormat& format = *conversion.in.format;
  const Levels levels(conversion.in.range, format.depth);
  const auto leveled = [&](auto read) -> Formula {
    return Steps<decltype(read), Levels>{read, levels};
  };
  const auto rgb = [&](auto read) -> Formula {
    return conversion.in.range == Range::kFull ? Steps<decltype(read), SameLevels>{read, {}}
                                               : leveled(read);
  };
  if (format.model == ColorModel::kRgb) {
    return format.pixel_size == 3 ? rgb(RgbReader<3>(format, conversion.method))
                                  : rgb(RgbReader<4>(format, conversion.method));
  }
  return format.pixel_size == 1 ? leveled(LumaReader<1>(format)) : leveled(LumaReader<2>(format));
}

}  // namespace cudagray
