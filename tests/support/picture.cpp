#include "support/picture.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <span>

#include "support/frames.hpp"
#include "support/suite.hpp"

namespace {

// Doubles hold these sums exactly. They keep the reference clear of the product's shifts.
int bt601(Color c) { return int(std::round((9798. * c.r + 19235. * c.g + 3735. * c.b) / 32768)); }
int bt709(Color c) { return int(std::round((6966. * c.r + 23436. * c.g + 2366. * c.b) / 32768)); }
int average(Color c) { return (c.r + c.g + c.b) / 3; }
int videoconvert(Color c) { return (77 * c.r + 150 * c.g + 29 * c.b) / 256; }

std::array<std::uint8_t, 256> levels(bool full_range) {
  std::array<std::uint8_t, 256> table{};
  for (int luma = 0; luma < 256; ++luma) {
    table[luma] = reference_luma(luma, 8, full_range);
  }
  return table;
}

const auto kLimited = levels(false);
const auto kFull = levels(true);
int limited(Color c) { return kLimited[c.r]; }
int full(Color c) { return kFull[c.r]; }

}  // namespace

Picture noise(int width, int height, unsigned seed) {
  std::seed_seq seeds{unsigned(width), unsigned(height), seed};
  std::mt19937_64 random(seeds);
  Picture picture{width, height, std::vector<Color>(std::size_t(width) * height)};
  const auto bytes = std::as_writable_bytes(std::span(picture.pixels));
  for (std::size_t i = 0; i < bytes.size(); i += 8) {
    const std::uint64_t bits = random();
    std::memcpy(&bytes[i], &bits, std::min<std::size_t>(8, bytes.size() - i));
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

std::string pixel_of(const std::string& format) {
  const GstVideoFormatInfo& info = info_of(format);
  if (info.depth[0] == 10 && info.shift[0] == 6) {
    return "yY";
  }
  g_assert_cmpuint(info.depth[0], ==, 8);
  const std::string channels = GST_VIDEO_FORMAT_INFO_IS_RGB(&info) ? "RGB" : "Y";
  std::string pixel(info.pixel_stride[0], 'x');
  for (std::size_t i = 0; i < channels.size(); ++i) {
    pixel.at(info.poffset[i]) = channels[i];
  }
  return pixel;
}

std::size_t chroma_size(const std::string& format, int width, int height) {
  const GstVideoFormatInfo& info = info_of(format);
  std::size_t samples = 0;
  for (guint i = 1; i < info.n_components; ++i) {
    if (info.plane[i] != 0) {
      samples += std::size_t(GST_VIDEO_SUB_SCALE(info.w_sub[i], width)) *
                 GST_VIDEO_SUB_SCALE(info.h_sub[i], height);
    }
  }
  return samples * info.pixel_stride[0];
}

// Ten bits hold four times the luma, which in limited range is the same grey.
Bytes packed(const Picture& picture, const std::string& format) {
  const std::string channels = pixel_of(format);
  const std::size_t step = channels.size();
  Bytes bytes(picture.pixels.size() * step);
  std::uint8_t* const data = bytes.data();
  for (std::size_t place = 0; place < step; ++place) {
    const char channel = channels[place];
    std::size_t index = place;
    for (const Color pixel : picture.pixels) {
      const auto filler = std::uint8_t(index * 37 + 1);
      data[index] = channel == 'R' || channel == 'Y' ? pixel.r
                    : channel == 'G'                 ? pixel.g
                    : channel == 'B'                 ? pixel.b
                    : channel == 'y'                 ? filler % 64
                                                     : filler;
      index += step;
    }
  }
  return bytes;
}

Bytes tight_frame(const Picture& picture, const std::string& format) {
  Bytes bytes = packed(picture, format);
  bytes.resize(bytes.size() + chroma_size(format, picture.width, picture.height), kCanary);
  return bytes;
}

std::uint8_t reference_luma(int luma, int depth, bool full_range) {
  const double level = full_range   ? luma * 255. / (depth == 8 ? 255 : 1023)
                       : depth == 8 ? (luma - 16) * 255. / 219
                                    : (luma - 64) * 255. / 876;
  return std::clamp(int(std::floor(level + 0.5)), 0, 255);
}

LumaRamp luma_ramp(const std::string& format) {
  LumaRamp ramp{1024, 3, int(info_of(format).depth[0]), {}, {}};
  Picture high_bits{ramp.width, ramp.height, {}};
  for (int i = 0; i < ramp.width * ramp.height; ++i) {
    const int luma = ramp.luma.emplace_back((i + i / ramp.width) % (1 << ramp.depth));
    high_bits.pixels.push_back({std::uint8_t(luma >> (ramp.depth - 8)), 0, 0});
  }
  ramp.bytes = packed(high_bits, format);
  for (std::size_t i = 0; ramp.depth == 10 && i < ramp.luma.size(); ++i) {
    ramp.bytes[2 * i] += ramp.luma[i] % 4 * 64;
  }
  return ramp;
}

Bytes LumaRamp::gray(const std::string& range) const {
  Bytes levels;
  for (const int value : luma) {
    levels.push_back(reference_luma(value, depth, range == "full"));
  }
  return levels;
}

Bytes reference_gray(const Picture& picture, const std::string& method) {
  static const std::map<std::string, int (*)(Color)> kFormulas = {
      {"bt601", bt601},     {"bt709", bt709}, {"average", average}, {"videoconvert", videoconvert},
      {"limited", limited}, {"full", full}};
  const auto formula = kFormulas.at(method);
  Bytes gray(picture.pixels.size());
  std::transform(picture.pixels.begin(), picture.pixels.end(), gray.begin(), formula);
  return gray;
}

Bytes leveled(Bytes values, const std::string& range) {
  const auto& table = range == "full" ? kFull : kLimited;
  std::ranges::transform(values, values.begin(), [&](std::uint8_t value) { return table[value]; });
  return values;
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
  if (actual != expected) {
    const auto [got, wanted] = std::mismatch(actual.begin(), actual.end(), expected.begin());
    ck_abort_msg("%s: byte %td is %d, expected %d", what.c_str(), got - actual.begin(), *got,
                 *wanted);
  }
}
