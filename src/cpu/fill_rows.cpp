#include "cpu/rows.hpp"
#include "pixel/write.hpp"

namespace cudagray {

// Padding is seldom anything but zero, and a store would take the cache line from a GPU that is
// writing the row, so this looks first.
static void clear_padding(OutputPlane plane, int pad_to) {
  const std::size_t used = plane.shape.row_bytes();
  const auto padding = static_cast<int>(round_up(used, pad_to) - used);
  for (int y = 0; padding > 0 && y < plane.shape.height; ++y) {
    std::uint8_t* end = plane.row(y) + used;
    if (std::count(end, end + padding, 0) != padding) {
      std::fill_n(end, padding, 0);
    }
  }
}

void fill_around_gray(const OutputImage& out, RowRange band, int pad_to) {
  clear_padding(out.planes[0].part(band), pad_to);
  const RowRange halved{(band.begin + 1) / 2, (band.end + 1) / 2};  // The output's chroma is 4:2:0.
  for (const OutputPlane& plane : out.chroma()) {
    for (int y = halved.begin; y < halved.end; ++y) {
      std::fill_n(plane.row(y), plane.shape.row_bytes(), kNeutralChroma);
      clear_padding(plane.part({y, y + 1}), pad_to);
    }
  }
}

}  // namespace cudagray
