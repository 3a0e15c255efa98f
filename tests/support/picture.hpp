// Test pictures and the reference for their grey values. Nothing here uses the product's code.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/subject.hpp"

using Bytes = std::vector<std::uint8_t>;

inline constexpr std::array kMethods = {"bt601", "bt709", "average", "videoconvert"};
inline constexpr std::array kRanges = {"limited", "full"};

// Fills the bytes that are outside the rows.
inline constexpr std::uint8_t kCanary = 0xa5;

// In a YUV format, `r` is the luma.
struct Color {
  std::uint8_t r, g, b;
};

// As videotestsrc draws it, up to 576 rows. Its grey is 76 from RGB and from YUV.
inline Color red() { return rgb_or_yuv<Color>({255, 0, 0}, {81, 0, 0}); }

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

// A letter for each byte of a pixel in the first plane.
std::string pixel_of(const std::string& format);
inline std::ptrdiff_t pixel_size(const std::string& format = usual_format()) {
  return std::ssize(pixel_of(format));
}

// The bytes in the other planes, if no row is padded.
std::size_t chroma_size(const std::string& format, int width, int height);

// Tight rows of the first plane. The bits that must be ignored vary, so that using one shows.
Bytes packed(const Picture& picture, const std::string& format = usual_format());

// Likewise, with the other planes after it.
Bytes tight_frame(const Picture& picture, const std::string& format = usual_format());

std::uint8_t reference_luma(int luma, int depth, bool full_range);

// Every luma value that a format has, in tight rows, several times and at odd and even places.
struct LumaRamp {
  int width;
  int height;
  int depth;
  std::vector<int> luma;
  Bytes bytes;

  Bytes gray(const std::string& range) const;
};

LumaRamp luma_ramp(const std::string& format);

// Tight rows of grey.
Bytes reference_gray(const Picture& picture, const std::string& method = default_method());

// 8-bit values in that range, as grey.
Bytes leveled(Bytes values, const std::string& range);

// Spreads `height` tight rows out to `layout`, with canaries around them.
Bytes laid_out(const Bytes& tight, int height, Layout layout);

// Likewise, with zeros after every row, the last included.
Bytes zero_padded(const Bytes& tight, int height, std::size_t stride);

void expect_same(const Bytes& actual, const Bytes& expected, const std::string& what = "picture");
