#include "element/settings.hpp"

#include "core/text.hpp"

namespace cudagray {
namespace {

// GStreamer takes a ratio of 0 for square pixels.
double pixel_aspect_of(const GstVideoInfo& info) {
  return info.par_n > 0 ? static_cast<double>(info.par_n) / info.par_d : 1;
}

}  // namespace

Turn Settings::turn() const {
  constexpr Turn kByMethod[] = {{0}, {1}, {2}, {3}, {0, true}, {2, true}, {1, true}, {3, true}};
  const std::size_t method =
      follows_tags()
          ? tagged[GST_TAG_SCOPE_STREAM].value_or(tagged[GST_TAG_SCOPE_GLOBAL].value_or(direction))
          : direction;
  return method < std::size(kByMethod) ? kByMethod[method] : Turn{};
}

Reshaping Settings::reshaping() const {
  return {.crop = crop_count > 0 ? std::optional(Extent{crop_numbers[2], crop_numbers[3]})
                                 : std::nullopt,
          .swaps_sides = turn().swaps_sides(),
          .adds_borders = add_borders,
          .moves_rows = crop_count > 0 || add_borders || turn().quarters != 0};
}

Geometry Settings::geometry(const Rect& picture, const GstVideoInfo& in,
                            const GstVideoInfo& out) const {
  Rect from = picture;
  if (crop_count > 0) {
    if (crop_count != crop_numbers.size()) {
      throw std::invalid_argument(
          text_of("crop must be <x,y,width,height> or <>, but has ", crop_count, " numbers"));
    }
    const auto [x, y, width, height] = crop_numbers;
    check_crop({x, y, width, height}, extent_of(picture));
    from = {picture.x + x, picture.y + y, width, height};
  }
  return Geometry::of(from, turn(), {out.width, out.height}, add_borders, pixel_aspect_of(in),
                      pixel_aspect_of(out));
}

}  // namespace cudagray
