// What GStreamer makes of the core's table of formats.
#pragma once

#include "core/formats.hpp"

namespace cudagray {

// An older GStreamer has no name for some.
bool is_known_to_gstreamer(const PixelFormat& format);

// What can hold a format in CUDAMemory.
enum class DevicePool {
  kStock,  // GStreamer's, whose memory is the only kind that stock CUDA elements take.
  kOwn,    // Ours, for one plane of a format that GStreamer's does not know.
  kNone,
};

DevicePool device_pool_for(const PixelFormat& format);

// The table's parts. Each is a caps structure of its own, because a source picks among the formats
// of one structure by its own order, which may begin with the deepest or with grey.
inline constexpr std::span<const PixelFormat> kInputGroups[] = {
    {kFormats, find_format("VYUY")},
    {find_format("VYUY"), &kGray8},
    {&kGray8, find_format("rggb")},
    {find_format("rggb"), std::end(kFormats)},
};

// In order of preference too.
inline constexpr std::span<const PixelFormat> kOutputGroups[] = {
    {&kGray8, 1}, {&kGray16, 1}, {find_format("NV12"), 1}, {find_format("I420"), 1}};

constexpr const char* media_type_of(const PixelFormat& format) {
  return format.model == ColorModel::kBayer ? "video/x-bayer" : "video/x-raw";
}

}  // namespace cudagray
