// The table of formats. The caps, both backends, the tests and the benchmark all follow it.
#pragma once

#include <gst/gst.h>

#include <string_view>

#include "pixel/formula.hpp"

namespace cudagray {

// What can hold a format in CUDAMemory.
enum class DevicePool {
  kStock,  // GStreamer's, whose memory is the only kind that stock CUDA elements take.
  kOwn,    // Ours, for one plane of a format that GStreamer's does not know.
  kNone,
};

struct Format : PixelFormat {
  DevicePool device_pool = DevicePool::kNone;
};

namespace table {

using enum DevicePool;
using Places = std::array<int, 3>;

constexpr DevicePool stock_since(int minor) { return GST_VERSION_MINOR >= minor ? kStock : kNone; }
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
constexpr Format bayer(const char* name, int depth = 8) {
  const auto red = static_cast<int>(std::string_view(name).find('r'));
  return {{name, ColorModel::kBayer, sample_size(depth), {red}, depth}, kOwn};
}

// In order of preference.
inline constexpr Format kFormats[] = {
    {rgb("RGB", 3, {0, 1, 2}), kStock},
    {rgb("BGR", 3, {2, 1, 0}), kStock},
    {rgb("RGBx", 4, {0, 1, 2}), kStock},
    {rgb("BGRx", 4, {2, 1, 0}), kStock},
    {rgb("xRGB", 4, {1, 2, 3}), kOwn},
    {rgb("xBGR", 4, {3, 2, 1}), kOwn},
    {rgb("RGBA", 4, {0, 1, 2}), kStock},
    {rgb("BGRA", 4, {2, 1, 0}), kStock},
    {rgb("ARGB", 4, {1, 2, 3}), kStock},
    {rgb("ABGR", 4, {3, 2, 1}), kStock},
    {yuv("NV12"), kStock},
    {yuv("NV21"), kStock},
    {yuv("NV16")},
    {yuv("I420"), kStock},
    {yuv("YV12"), kStock},
    {yuv("Y42B"), kStock},
    {yuv("Y444"), kStock},
    {packed_yuv("YUY2", 0), kStock},
    {packed_yuv("UYVY", 1), kStock},
    {packed_yuv("YVYU", 0)},
    {yuv("P010_10LE", 10, 6), kStock},

    // Rarer colour formats.
    {packed_yuv("VYUY", 1)},
    {yuv("NV24")},
    {yuv("NV61")},
    {yuv("Y41B")},
    {yuv("YUV9")},
    {yuv("YVU9")},
    {yuv("A420")},
    {yuv("AV12")},
    {yuv("P012_LE", 12, 4), stock_since(24)},
    {yuv("P016_LE", 16), kStock},
    {yuv("I420_10LE", 10), kStock},
    {yuv("I420_12LE", 12), stock_since(24)},
    {yuv("I422_10LE", 10), kStock},
    {yuv("I422_12LE", 12), kStock},
    {yuv("Y444_10LE", 10), stock_since(24)},
    {yuv("Y444_12LE", 12), stock_since(24)},
    {yuv("Y444_16LE", 16), kStock},
    {yuv("A420_10LE", 10)},
    {yuv("A422_10LE", 10)},
    {yuv("A444_10LE", 10)},
    {yuv("P010_10BE", 10, 6)},
    {yuv("P012_BE", 12, 4)},
    {yuv("P016_BE", 16)},
    {yuv("I420_10BE", 10)},
    {yuv("I420_12BE", 12)},
    {yuv("I422_10BE", 10)},
    {yuv("I422_12BE", 12)},
    {yuv("Y444_10BE", 10)},
    {yuv("Y444_12BE", 12)},
    {yuv("Y444_16BE", 16)},
    {yuv("A420_10BE", 10)},
    {yuv("A422_10BE", 10)},
    {yuv("A444_10BE", 10)},
    {planar_rgb("GBR", {2, 0, 1}), kStock},
    {planar_rgb("GBRA", {2, 0, 1}), kStock},
    {planar_rgb("RGBP", {0, 1, 2}), kStock},
    {planar_rgb("BGRP", {2, 1, 0}), kStock},
    {planar_rgb("GBR_10LE", {2, 0, 1}, 10), stock_since(24)},
    {planar_rgb("GBR_12LE", {2, 0, 1}, 12), stock_since(24)},
    {planar_rgb("GBRA_10LE", {2, 0, 1}, 10)},
    {planar_rgb("GBRA_12LE", {2, 0, 1}, 12)},
    {rgb("RGBA64_LE", 4, {0, 1, 2}, 16), kOwn},
    {rgb("BGRA64_LE", 4, {2, 1, 0}, 16), kOwn},
    {rgb("ARGB64_LE", 4, {1, 2, 3}, 16), kOwn},
    {rgb("ABGR64_LE", 4, {3, 2, 1}, 16), kOwn},
    {rgb("ARGB64", 4, {1, 2, 3}, 16), GST_VERSION_MINOR >= 28 ? kStock : kOwn},
#if GST_CHECK_VERSION(1, 24, 0)
    {planar_rgb("GBR_16LE", {2, 0, 1}, 16), kStock},
    {rgb("RBGA", 4, {0, 2, 1}), kOwn},
    {yuv("A422")},
    {yuv("A444")},
    {yuv("A420_12LE", 12)},
    {yuv("A422_12LE", 12)},
    {yuv("A444_12LE", 12)},
    {yuv("A420_16LE", 16)},
    {yuv("A422_16LE", 16)},
    {yuv("A444_16LE", 16)},
#endif

    {gray("GRAY8", 8), kOwn},
    {gray("GRAY16_LE", 16), kOwn},
    {gray("GRAY16_BE", 16), kOwn},
#if GST_CHECK_VERSION(1, 26, 0)
    {gray("GRAY10_LE16", 10), kOwn},
#endif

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
constexpr const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &Format::name);
  return found != std::end(kFormats) ? found : nullptr;
}

inline constexpr const Format& kGray8 = *find_format("GRAY8");

// The table's parts. Each is a caps structure of its own, because a source picks among the formats
// of one structure by its own order, which may begin with the deepest or with grey.
inline constexpr std::span<const Format> kInputGroups[] = {
    {kFormats, find_format("VYUY")},
    {find_format("VYUY"), &kGray8},
    {&kGray8, find_format("rggb")},
    {find_format("rggb"), std::end(kFormats)},
};

// In order of preference too.
inline constexpr std::span<const Format> kOutputGroups[] = {{&kGray8, 1},
                                                            {find_format("GRAY16_LE"), 1},
                                                            {find_format("NV12"), 1},
                                                            {find_format("I420"), 1}};

constexpr const char* media_type_of(const PixelFormat& format) {
  return format.model == ColorModel::kBayer ? "video/x-bayer" : "video/x-raw";
}

}  // namespace cudagray
