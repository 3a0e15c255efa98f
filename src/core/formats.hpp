// The table of formats, by GStreamer's names. Both backends, every way in, the tests and the
// benchmark all follow it.
#pragma once

#include <stdexcept>
#include <string_view>

#include "core/text.hpp"
#include "pixel/formula.hpp"

namespace cudagray {
namespace table {

using Places = std::array<int, 3>;

constexpr int sample_size(int depth) { return depth > 8 ? 2 : 1; }

constexpr PixelFormat rgb(const char* name, int samples, Places places, int depth = 8) {
  return {name, ColorModel::kRgb, samples * sample_size(depth), places, depth};
}
constexpr PixelFormat planar_rgb(const char* name, Places places, int depth = 8) {
  return {name, ColorModel::kRgb, sample_size(depth), places, depth, 0, 3};
}
constexpr PixelFormat packed_yuv(const char* name, int place) {
  return {name, ColorModel::kYuv, 2, {place}};
}
constexpr PixelFormat yuv(const char* name, int depth = 8, int shift = 0) {
  const bool big_endian = std::string_view(name).ends_with("BE");
  return {name, ColorModel::kYuv, sample_size(depth), {}, depth, shift, 1, big_endian};
}
constexpr PixelFormat gray(const char* name, int depth) {
  PixelFormat format = yuv(name, depth);
  format.model = ColorModel::kGray;
  return format;
}
constexpr PixelFormat bayer(const char* name, int depth = 8) {
  const auto red = static_cast<int>(std::string_view(name).find('r'));
  return {name, ColorModel::kBayer, sample_size(depth), {red}, depth};
}

// In the element's order of preference.
inline constexpr PixelFormat kFormats[] = {
    rgb("RGB", 3, {0, 1, 2}), rgb("BGR", 3, {2, 1, 0}), rgb("RGBx", 4, {0, 1, 2}),
    rgb("BGRx", 4, {2, 1, 0}), rgb("xRGB", 4, {1, 2, 3}), rgb("xBGR", 4, {3, 2, 1}),
    rgb("RGBA", 4, {0, 1, 2}), rgb("BGRA", 4, {2, 1, 0}), rgb("ARGB", 4, {1, 2, 3}),
    rgb("ABGR", 4, {3, 2, 1}), yuv("NV12"), yuv("NV21"), yuv("NV16"), yuv("I420"), yuv("YV12"),
    yuv("Y42B"), yuv("Y444"), packed_yuv("YUY2", 0), packed_yuv("UYVY", 1), packed_yuv("YVYU", 0),
    yuv("P010_10LE", 10, 6),

    // Rarer colour formats.
    packed_yuv("VYUY", 1), yuv("NV24"), yuv("NV61"), yuv("Y41B"), yuv("YUV9"), yuv("YVU9"),
    yuv("A420"), yuv("AV12"), yuv("P012_LE", 12, 4), yuv("P016_LE", 16), yuv("I420_10LE", 10),
    yuv("I420_12LE", 12), yuv("I422_10LE", 10), yuv("I422_12LE", 12), yuv("Y444_10LE", 10),
    yuv("Y444_12LE", 12), yuv("Y444_16LE", 16), yuv("A420_10LE", 10), yuv("A422_10LE", 10),
    yuv("A444_10LE", 10), yuv("P010_10BE", 10, 6), yuv("P012_BE", 12, 4), yuv("P016_BE", 16),
    yuv("I420_10BE", 10), yuv("I420_12BE", 12), yuv("I422_10BE", 10), yuv("I422_12BE", 12),
    yuv("Y444_10BE", 10), yuv("Y444_12BE", 12), yuv("Y444_16BE", 16), yuv("A420_10BE", 10),
    yuv("A422_10BE", 10), yuv("A444_10BE", 10), planar_rgb("GBR", {2, 0, 1}),
    planar_rgb("GBRA", {2, 0, 1}), planar_rgb("RGBP", {0, 1, 2}), planar_rgb("BGRP", {2, 1, 0}),
    planar_rgb("GBR_10LE", {2, 0, 1}, 10), planar_rgb("GBR_12LE", {2, 0, 1}, 12),
    planar_rgb("GBRA_10LE", {2, 0, 1}, 10), planar_rgb("GBRA_12LE", {2, 0, 1}, 12),
    rgb("RGBA64_LE", 4, {0, 1, 2}, 16), rgb("BGRA64_LE", 4, {2, 1, 0}, 16),
    rgb("ARGB64_LE", 4, {1, 2, 3}, 16), rgb("ABGR64_LE", 4, {3, 2, 1}, 16),
    rgb("ARGB64", 4, {1, 2, 3}, 16), planar_rgb("GBR_16LE", {2, 0, 1}, 16),
    rgb("RBGA", 4, {0, 2, 1}), yuv("A422"), yuv("A444"), yuv("A420_12LE", 12), yuv("A422_12LE", 12),
    yuv("A444_12LE", 12), yuv("A420_16LE", 16), yuv("A422_16LE", 16), yuv("A444_16LE", 16),

    gray("GRAY8", 8), gray("GRAY16_LE", 16), gray("GRAY16_BE", 16), gray("GRAY10_LE16", 10),

    // clang-format off
    bayer("rggb"), bayer("bggr"), bayer("grbg"), bayer("gbrg"),
    bayer("rggb10le", 10), bayer("bggr10le", 10), bayer("grbg10le", 10), bayer("gbrg10le", 10),
    bayer("rggb12le", 12), bayer("bggr12le", 12), bayer("grbg12le", 12), bayer("gbrg12le", 12),
    bayer("rggb14le", 14), bayer("bggr14le", 14), bayer("grbg14le", 14), bayer("gbrg14le", 14),
    bayer("rggb16le", 16), bayer("bggr16le", 16), bayer("grbg16le", 16), bayer("gbrg16le", 16),
    // clang-format on
};
static_assert(std::ranges::all_of(kFormats, has_reader), "a new kind needs a reader in pixel/");

}  // namespace table

using table::kFormats;

// Null for a name that is not in the table.
constexpr const PixelFormat* find_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &PixelFormat::name);
  return found != std::end(kFormats) ? found : nullptr;
}

// For a user's name.
inline const PixelFormat& format_named(std::string_view name) {
  if (const PixelFormat* format = find_format(name)) {
    return *format;
  }
  throw std::invalid_argument(
      text_of("format must be a known, case-sensitive name, such as RGB, BGR, BGRA, RGBP, GRAY8, ",
              "GRAY16_LE, rggb, NV12, I420 or YUY2, not '", name, "'"));
}

inline constexpr const PixelFormat& kGray8 = *find_format("GRAY8");
inline constexpr const PixelFormat& kGray16 = *find_format("GRAY16_LE");

// For output alone, and in no caps.
inline constexpr PixelFormat kFloat16{.name = "GRAY_F16LE",
                                      .model = ColorModel::kGray,
                                      .pixel_size = 2,
                                      .depth = 16,
                                      .is_float = true};
inline constexpr PixelFormat kFloat32{.name = "GRAY_F32LE",
                                      .model = ColorModel::kGray,
                                      .pixel_size = 4,
                                      .depth = 32,
                                      .is_float = true};

inline constexpr const PixelFormat* kGrayFormats[] = {&kGray8, &kGray16, &kFloat16, &kFloat32};

}  // namespace cudagray
