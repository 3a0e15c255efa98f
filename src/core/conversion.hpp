#pragma once

#include <numeric>
#include <optional>

#include "core/geometry.hpp"
#include "pixel/axis.hpp"

namespace cudagray {

// The user's word comes first, then the source's, and then what is usual for the format.
constexpr Range resolve_range(InputRange asked, std::optional<Range> stated, ColorModel model) {
  if (asked != InputRange::kAuto) {
    return asked == InputRange::kFull ? Range::kFull : Range::kLimited;
  }
  return stated.value_or(model == ColorModel::kYuv ? Range::kLimited : Range::kFull);
}

inline Turn turn_of(const Options& options) { return {options.rotate / 90 & 3, options.mirror}; }

// All that decides a frame's output.
struct Conversion {
  ImageSpec in;
  ImageSpec out;
  Method method = Method::kBt601;
  int significant_bits = 0;  // Of 16-bit grey or Bayer. 0 is all of them.
  Point origin{};            // Of the picture in its frame, which a Bayer pattern counts from.
  ScaleMethod scale_method = ScaleMethod::kArea;
  std::optional<Rect> crop = std::nullopt;  // Only a box on the CPU overhangs the input.
  Turn turn{};
  std::optional<Rect> place = std::nullopt;  // Of the picture in the output, between borders.
  int border_value = 0;
  float mean = 0;
  float std = 1;

  // It has no geometry yet, and the input's own range.
  static Conversion of(const ImageSpec& in, const ImageSpec& out, const Options& options) {
    return {.in = in,
            .out = out,
            .method = options.method,
            .significant_bits = options.significant_bits,
            .scale_method = options.scale_method,
            .border_value = options.border_value,
            .mean = options.mean,
            .std = options.std};
  }

  void set_geometry(const Geometry& geometry) {
    crop = geometry.from;
    turn = geometry.turn;
    place = geometry.to;
  }
  // For square pixels.
  void set_geometry(const std::optional<Rect>& part, Turn by, bool add_borders) {
    set_geometry(Geometry::of(part.value_or(all_of(in.extent())), by, out.extent(), add_borders));
  }

  [[nodiscard]] Rect source() const { return crop.value_or(all_of(in.extent())); }
  [[nodiscard]] Geometry geometry() const {
    return {source(), turn, place.value_or(all_of(out.extent()))};
  }
  // The size of the scaled picture, whose rows bands count. It is not yet turned.
  [[nodiscard]] Extent scaled() const { return geometry().scaled(); }
  [[nodiscard]] RowRange scaled_rows() const { return {0, scaled().height}; }

  [[nodiscard]] bool crops() const { return source() != all_of(in.extent()); }
  [[nodiscard]] bool scales() const { return extent_of(source()) != scaled(); }
  [[nodiscard]] bool has_borders() const { return geometry().to != all_of(out.extent()); }
  // Whether each row of the scaled picture is that row of the output.
  [[nodiscard]] bool keeps_rows() const { return turn.quarters == 0 && !has_borders(); }
  // Whether the scaled picture is the output, as it is.
  [[nodiscard]] bool is_plain() const {
    return keeps_rows() && !turn.mirrors && !out.format->is_float;
  }

  [[nodiscard]] Axis across() const { return axis(source().width, scaled().width); }
  [[nodiscard]] Axis down() const { return axis(source().height, scaled().height); }

  [[nodiscard]] bool takes_significant_bits() const {
    const ColorModel model = in.format->model;
    return (model == ColorModel::kGray || model == ColorModel::kBayer) && in.format->depth == 16;
  }

  [[nodiscard]] int input_depth() const {
    return significant_bits != 0 && takes_significant_bits() ? significant_bits : in.format->depth;
  }

  // Floats are made of grey that is as deep as the input needs.
  [[nodiscard]] int gray_depth() const {
    return (out.format->is_float ? input_depth() : out.format->depth) > 8 ? 16 : 8;
  }
  [[nodiscard]] std::uint32_t white() const { return (1U << gray_depth()) - 1; }
  [[nodiscard]] std::uint32_t border() const { return border_value * (white() / 255); }

  // Whether each value that is read is its own grey.
  [[nodiscard]] bool keeps_levels() const {
    return in.range == Range::kFull && input_depth() == in.format->depth &&
           input_depth() == gray_depth();
  }

  [[nodiscard]] bool changes_nothing() const {
    return in == out && in.format->model == ColorModel::kGray && keeps_levels() && !crops() &&
           is_plain();
  }

  // The input that a band is made from. Threads, uploads and kernels all ask here.
  [[nodiscard]] RowRange input_rows(RowRange band) const {
    if (scales()) {
      const Axis axis = down();
      band = {axis.span(band.begin).begin, axis.span(band.end - 1).end};
    }
    return with_margin({source().y + band.begin, source().y + band.end}, in.height);
  }

  // The same for the whole output.
  [[nodiscard]] Rect window() const {
    const Rect from = source();
    const RowRange across = with_margin({from.x, from.x + from.width}, in.width);
    const RowRange rows = with_margin({from.y, from.y + from.height}, in.height);
    return {across.begin, rows.begin, across.count(), rows.count()};
  }

  // Whether a converter that was made for `other` can do this one too.
  [[nodiscard]] bool needs_the_memory_of(const Conversion& other) const {
    return in.shape() == other.in.shape() && in.bytes() == other.in.bytes() &&
           in.location == other.in.location && out.shape() == other.out.shape() &&
           out.location == other.out.location;
  }

 private:
  [[nodiscard]] Axis axis(int from, int to) const {
    return {from, to, scale_method, white(), std::gcd(from, to)};
  }

  // Bayer needs a pixel more on either side. The first and the last repeat their neighbours.
  [[nodiscard]] RowRange with_margin(RowRange part, int length) const {
    return in.format->model != ColorModel::kBayer
               ? part
               : RowRange{std::clamp(part.begin - 1, 0, length - 3),
                          std::clamp(part.end + 1, 3, length)};
  }
};

// A conversion and its input, which may stand for a part of a larger one.
struct Operand {
  Conversion conversion;
  InputImage in;

  // Forgets all of the input but `part`, in which any crop must lie.
  void narrow_to(const Rect& part) {
    conversion.origin = {conversion.origin.x + part.x, conversion.origin.y + part.y};
    conversion.in.width = part.width;
    conversion.in.height = part.height;
    if (std::optional<Rect>& crop = conversion.crop) {
      crop = {crop->x - part.x, crop->y - part.y, crop->width, crop->height};
    }
    in = in.cropped(part);
  }

  [[nodiscard]] Operand without_unread_pixels() const {
    Operand rest = *this;
    rest.narrow_to(conversion.window());
    return rest;
  }
};

}  // namespace cudagray
