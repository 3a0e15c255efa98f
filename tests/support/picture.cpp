#include "support/picture.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "support/suite.hpp"

namespace {

// Doubles hold these sums exactly. They keep the reference clear of the product's shifts.
int bt601(Color c) { return int(std::round((9798. * c.r + 19235. * c.g + 3735. * c.b) / 32768)); }
int bt709(Color c) { return int(std::round((6966. * c.r + 23436. * c.g + 2366. * c.b) / 32768)); }
int average(Color c) { return (c.r + c.g + c.b) / 3; }
int videoconvert(Color c) { return (77 * c.r + 150 * c.g + 29 * c.b) / 256; }

}  // namespace

Picture noise(int width, int height, unsigned seed) {
  std::seed_seq seeds{unsigned(width), unsigned(height), seed};
  std::mt19937 random(seeds);
  Picture picture{width, height, std::vector<Color>(std::size_t(width) * height)};
  for (Color& pixel : picture.pixels) {
    pixel = {std::uint8_t(random()), std::uint8_t(random()), std::uint8_t(random())};
  }
  return picture;
}

Picture all_colors() {
  Picture picture{4096, 4096, std::vector<Color>(1 << 24)};
  for (int i = 0; i < 1 << 24; ++i) {
    picture.pixels[i] = {std::uint8_t(i >> 16), std::uint8_t(i >> 8), std::uint8_t(i)};
  }
  return picture;
}

Picture plain(int width, int height, Color color) {
  return {width, height, std::vector(std::size_t(width) * height, color)};
}

Picture part_of(const Picture& picture, int x, int y, int width, int height) {
  Picture part{width, height, {}};
  for (std::ptrdiff_t row = y; row < y + height; ++row) {
    const auto first = picture.pixels.begin() + row * picture.width + x;
    part.pixels.insert(part.pixels.end(), first, first + width);
  }
  return part;
}

Bytes packed(const Picture& picture, const std::string& format) {
  Bytes bytes;
  bytes.reserve(picture.pixels.size() * format.size());
  for (const Color& pixel : picture.pixels) {
    for (const char channel : format) {
      const auto filler = std::uint8_t(bytes.size() * 37 + 1);
      bytes.push_back(channel == 'R'   ? pixel.r
                      : channel == 'G' ? pixel.g
                      : channel == 'B' ? pixel.b
                                       : filler);
    }
  }
  return bytes;
}

Bytes reference_gray(const Picture& picture, const std::string& method) {
  const std::array formulas = {bt601, bt709, average, videoconvert};
  const auto formula =
      formulas.at(std::find(kMethods.begin(), kMethods.end(), method) - kMethods.begin());
  Bytes gray(picture.pixels.size());
  std::transform(picture.pixels.begin(), picture.pixels.end(), gray.begin(), formula);
  return gray;
}

Bytes laid_out(const Bytes& tight, int height, Layout layout) {
  const std::size_t row = tight.size() / height;
  Bytes bytes(std::max(layout.offset, bottom_up(layout, height).offset) + row, kCanary);
  for (int y = 0; y < height; ++y) {
    std::copy_n(&tight[y * row], row, &bytes[layout.offset + y * layout.stride]);
  }
  return bytes;
}

Bytes zero_padded(const Bytes& tight, int height, std::size_t stride) {
  const std::size_t row = tight.size() / height;
  Bytes bytes(stride * height);
  for (int y = 0; y < height; ++y) {
    std::copy_n(&tight[y * row], row, &bytes[y * stride]);
  }
  return bytes;
}

void expect_same(const Bytes& actual, const Bytes& expected, const std::string& what) {
  fail_unless(actual.size() == expected.size(), "%s: %zu bytes, expected %zu", what.c_str(),
              actual.size(), expected.size());
  const auto [got, wanted] = std::mismatch(actual.begin(), actual.end(), expected.begin());
  if (got != actual.end()) {
    ck_abort_msg("%s: byte %td is %d, expected %d", what.c_str(), got - actual.begin(), *got,
                 *wanted);
  }
}
