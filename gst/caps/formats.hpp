// The table of formats. The caps, both backends, the tests and the benchmark all follow it.
#pragma once

#include <string_view>

#include "pixel/formula.hpp"

namespace cudagray {

// What can hold a format in CUDAMemory.
enum class DevicePool {
  kStock,  // GStreamer's, which is the only kind that stock CUDA elements take.
  kOwn,    // Ours, for one plane of a format that GStreamer's does not know.
  kNone,
};

struct Format : PixelFormat {
  DevicePool device_pool = DevicePool::kStock;
};

// In order of preference: name, model, bytes a pixel, offsets, depth and shift.
inline constexpr Format kFormats[] = {
    {{"RGB", ColorModel::kRgb, 3, {0, 1, 2}}},
    {{"BGR", ColorModel::kRgb, 3, {2, 1, 0}}},
    {{"RGBx", ColorModel::kRgb, 4, {0, 1, 2}}},
    {{"BGRx", ColorModel::kRgb, 4, {2, 1, 0}}},
    {{"xRGB", ColorModel::kRgb, 4, {1, 2, 3}}, DevicePool::kOwn},
    {{"xBGR", ColorModel::kRgb, 4, {3, 2, 1}}, DevicePool::kOwn},
    {{"RGBA", ColorModel::kRgb, 4, {0, 1, 2}}},
    {{"BGRA", ColorModel::kRgb, 4, {2, 1, 0}}},
    {{"ARGB", ColorModel::kRgb, 4, {1, 2, 3}}},
    {{"ABGR", ColorModel::kRgb, 4, {3, 2, 1}}},
    {{"NV12", ColorModel::kYuv, 1}},
    {{"NV21", ColorModel::kYuv, 1}},
    {{"NV16", ColorModel::kYuv, 1}, DevicePool::kNone},
    {{"I420", ColorModel::kYuv, 1}},
    {{"YV12", ColorModel::kYuv, 1}},
    {{"Y42B", ColorModel::kYuv, 1}},
    {{"Y444", ColorModel::kYuv, 1}},
    {{"YUY2", ColorModel::kYuv, 2, {0}}},
    {{"UYVY", ColorModel::kYuv, 2, {1}}},
    {{"YVYU", ColorModel::kYuv, 2, {0}}, DevicePool::kNone},
    {{"P010_10LE", ColorModel::kYuv, 2, {0}, 10, 6}},
    // Without this row, videoconvert would bring grey as YUV, at the wrong levels.
    {{"GRAY8", ColorModel::kGray, 1}, DevicePool::kOwn},
};
static_assert(std::ranges::all_of(kFormats, has_formula), "a new kind needs steps in pixel/");

// Null for a name that is not in the table.
constexpr const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &Format::name);
  return found != std::end(kFormats) ? found : nullptr;
}

inline constexpr const Format& kGray8 = *find_format("GRAY8");

}  // namespace cudagray
