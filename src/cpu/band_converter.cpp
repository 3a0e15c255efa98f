#include "cpu/band_converter.hpp"

#include "cpu/rows.hpp"

namespace cudagray {
namespace {

constexpr int kBatchRows = 32;

bool needs_a_scaler(const Conversion& conversion) {
  const Rect from = conversion.source();
  return conversion.scales() || intersection(from, all_of(conversion.in.extent())) != from;
}

bool keeps_pixels_in_order(const Conversion& conversion) {
  return !conversion.turn.swaps_sides() && !conversion.turn.reverses_x() &&
         !conversion.out.format->is_float;
}

// An upload is several times as slow if it has to take its rows out of the cores' caches.
bool needs_batches(const Conversion& conversion) {
  return !keeps_pixels_in_order(conversion) || !conversion.out.on_host();
}

// Rows a power of two apart would evict each other in a quarter turn.
std::size_t stride_for(std::size_t row_bytes) { return round_up(row_bytes, 64) | 64; }

}  // namespace

BandConverter::BandConverter(const Conversion& conversion, bool for_any_geometry) {
  const int width = for_any_geometry ? std::max(conversion.out.width, conversion.out.height)
                                     : conversion.scaled().width;
  if (for_any_geometry || needs_a_scaler(conversion)) {
    scaler_.emplace(std::max(conversion.source().width, for_any_geometry ? conversion.in.width : 0),
                    width);
  }
  if (for_any_geometry || needs_batches(conversion)) {
    batch_ =
        std::make_unique_for_overwrite<std::uint16_t[]>(kBatchRows * stride_for(2UL * width) / 2);
  }
}

void BandConverter::make_gray(const Conversion& conversion, const InputImage& in, OutputPlane gray,
                              RowRange band) {
  if (scaler_ && needs_a_scaler(conversion)) {
    scaler_->scale_rows(conversion, in, gray, band);
  } else {
    convert_rows(conversion, in, gray, band);
  }
}

void BandConverter::convert(const Conversion& conversion, const InputImage& in, OutputPlane out,
                            RowRange band) {
  const TurnedPlane picture(out.cropped(conversion.geometry().to), conversion.turn);
  const int batch_rows = needs_batches(conversion) ? kBatchRows : band.count();
  for (int top = band.begin; top < band.end; top += batch_rows) {
    const RowRange rows{top, std::min(top + batch_rows, band.end)};
    const PlaneShape shape{conversion.scaled().width, rows.count(), conversion.gray_depth() / 8};
    const OutputPlane place{picture.at(0, top), picture.down, shape};
    if (!needs_batches(conversion)) {
      return make_gray(conversion, in, place, rows);
    }
    const OutputPlane gray{reinterpret_cast<std::uint8_t*>(batch_.get()),
                           static_cast<std::ptrdiff_t>(stride_for(shape.row_bytes())), shape};
    make_gray(conversion, in, gray, rows);
    if (keeps_pixels_in_order(conversion)) {
      copy_rows(gray, place);
    } else {
      write_rows(gray, picture.from(0, top), PixelWriter(conversion));
    }
  }
}

}  // namespace cudagray
