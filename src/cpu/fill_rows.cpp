#include "cpu/rows.hpp"
#include "pixel/write.hpp"

namespace cudagray {

// The rows of one of `out`'s planes that go with a band of its grey.
static OutputPlane share_of(OutputPlane plane, const OutputImage& out, RowRange band) {
  const auto scaled = [&](std::int64_t y) {
    return static_cast<int>(y * plane.shape.height / out.planes[0].shape.height);
  };
  return plane.part({scaled(band.begin), scaled(band.end)});
}

void fill_chroma(const OutputImage& out, RowRange band) {
  for (OutputPlane plane : out.chroma()) {
    plane = share_of(plane, out, band);
    for (int y = 0; y < plane.shape.height; ++y) {
      std::fill_n(plane.row(y), plane.shape.row_bytes(), kNeutralChroma);
    }
  }
}

// Padding is seldom anything but zero, and a store would take the cache line from a GPU that is
// writing the row, so this looks first.
void clear_padding(const OutputImage& out, RowRange band, int pad_to) {
  for (OutputPlane plane : out) {
    plane = share_of(plane, out, band);
    const std::size_t used = plane.shape.row_bytes();
    const auto padding = static_cast<int>(round_up(used, pad_to) - used);
    for (int y = 0; padding > 0 && y < plane.shape.height; ++y) {
      std::uint8_t* end = plane.row(y) + used;
      if (std::count(end, end + padding, 0) != padding) {
        std::fill_n(end, padding, 0);
      }
    }
  }
}

}  // namespace cudagray
