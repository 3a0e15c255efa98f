#include "cpu/rows.hpp"

namespace cudagray {

// The rows of one of `out`'s planes that go with a band of its grey.
static OutputPlane share_of(OutputPlane plane, const OutputImage& out, RowRange band) {
  const auto scaled = [&](std::int64_t y) {
    return static_cast<int>(y * plane.shape.height / out.planes[0].shape.height);
  };
  return plane.part({scaled(band.begin), scaled(band.end)});
}

void fill_rows(OutputPlane out, const PixelWriter& write, std::uint32_t gray) {
  if (out.shape.bytes() == 0) {
    return;
  }
  const std::size_t size = out.shape.row_bytes();
  write(out.data, gray);
  for (std::size_t done = out.shape.pixel_size; done < size; done *= 2) {
    std::copy_n(out.data, std::min(done, size - done), out.data + done);
  }
  for (int y = 1; y < out.shape.height; ++y) {
    std::copy_n(out.data, size, out.row(y));
  }
}

void fill_borders(const Conversion& conversion, OutputPlane out, RowRange band) {
  for (const Rect& border : borders_around(conversion.geometry().to, out.shape.extent())) {
    fill_rows(out.cropped(intersection(border, {0, band.begin, out.shape.width, band.count()})),
              PixelWriter(conversion), conversion.border());
  }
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
