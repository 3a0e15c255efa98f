// Test pictures and the reference for their grey values. Nothing here uses the product's code.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

using Bytes = std::vector<std::uint8_t>;

inline constexpr std::array kFormats = {"RGB",  "BGR",  "RGBx", "BGRx", "xRGB",
                                        "xBGR", "RGBA", "BGRA", "ARGB", "ABGR"};
inline constexpr std::array kMethods = {"bt601", "bt709", "average", "videoconvert"};

// Fills the bytes that are outside the rows.
inline constexpr std::uint8_t kCanary = 0xa5;

struct Color {
  std::uint8_t r, g, b;
};

struct Picture {
  int width;
  int height;
  std::vector<Color> pixels;
};

// Where rows lie in a buffer. The last row in memory has no padding.
struct Layout {
  std::size_t offset;     // Of the top row.
  std::ptrdiff_t stride;  // Negative for bottom-up.
};

inline Layout bottom_up(Layout layout, int height) {
  return {layout.offset + layout.stride * (height - 1), -layout.stride};
}

// Noise that depends only on its arguments.
Picture noise(int width, int height, unsigned seed = 0);
Picture all_colors();
Picture plain(int width, int height, Color color);
Picture part_of(const Picture& picture, int x, int y, int width, int height);

// Tight rows in `format`. Alpha and x bytes vary, so that using one shows.
Bytes packed(const Picture& picture, const std::string& format);

// Tight rows of grey.
Bytes reference_gray(const Picture& picture, const std::string& method = "bt601");

// Spreads `height` tight rows out to `layout`, with canaries around them.
Bytes laid_out(const Bytes& tight, int height, Layout layout);

// Likewise, with zeros after every row, the last included.
Bytes zero_padded(const Bytes& tight, int height, std::size_t stride);

void expect_same(const Bytes& actual, const Bytes& expected, const std::string& what = "picture");
