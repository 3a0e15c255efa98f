#pragma once

#include <optional>

#include "core/image.hpp"

namespace cudagray {

// The user's word comes first, then the source's, and then what is usual for the format.
constexpr Range resolve_range(InputRange asked, std::optional<Range> stated, ColorModel model) {
  if (asked != InputRange::kAuto) {
    return asked == InputRange::kFull ? Range::kFull : Range::kLimited;
  }
  return stated.value_or(model == ColorModel::kYuv ? Range::kLimited : Range::kFull);
}

// All that decides a frame's output.
struct Conversion {
  ImageSpec in;
  ImageSpec out;
  Method method = Method::kBt601;
  int significant_bits = 0;  // Of 16-bit grey or Bayer. 0 is all of them.
  Point origin{};            // Of the picture in its frame, which a Bayer pattern counts from.
  ScaleMethod scale_method = ScaleMethod::kArea;

  [[nodiscard]] bool scales() const { return in.width != out.width || in.height != out.height; }
  [[nodiscard]] bool averages() const { return scales() && scale_method == ScaleMethod::kArea; }
  [[nodiscard]] std::uint32_t white() const { return (1U << out.format->depth) - 1; }

  [[nodiscard]] bool takes_significant_bits() const {
    const ColorModel model = in.format->model;
    return (model == ColorModel::kGray || model == ColorModel::kBayer) && in.format->depth == 16;
  }

  [[nodiscard]] int input_depth() const {
    return significant_bits != 0 && takes_significant_bits() ? significant_bits : in.format->depth;
  }

  // Whether each value that is read is its own grey.
  [[nodiscard]] bool keeps_levels() const {
    return in.range == Range::kFull && input_depth() == in.format->depth &&
           input_depth() == out.format->depth;
  }

  [[nodiscard]] bool changes_nothing() const {
    return in == out && in.format->model == ColorModel::kGray && keeps_levels();
  }

  // The input that a band of output rows is made from. Threads, uploads and kernels all ask here.
  [[nodiscard]] RowRange input_rows(RowRange band) const {
    const std::size_t height = in.height;
    const RowRange rows{static_cast<int>(band.begin * height / out.height),
                        static_cast<int>(averages() ? divide_up(band.end * height, out.height)
                                                    : (band.end - 1) * height / out.height + 1)};
    if (in.format->model != ColorModel::kBayer) {
      return rows;
    }
    // The rows above and below. The first and last rows repeat their neighbours.
    return {std::clamp(rows.begin - 1, 0, in.height - 3), std::clamp(rows.end + 1, 3, in.height)};
  }

  // Whether a converter that was made for `other` can do this one too.
  [[nodiscard]] bool needs_the_memory_of(const Conversion& other) const {
    return in.shape() == other.in.shape() && in.bytes() == other.in.bytes() &&
           in.location == other.in.location && out.shape() == other.out.shape() &&
           out.location == other.out.location;
  }
};

}  // namespace cudagray
