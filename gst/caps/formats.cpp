#include "caps/formats.hpp"

#include <gst/video/video.h>

#include <string>

namespace cudagray {

// What GStreamer's CUDA pool has come to hold, by the minor version.
constexpr std::pair<int, std::string_view> kStockFormatsSince[] = {
    {22,
     " RGB BGR RGBx BGRx RGBA BGRA ARGB ABGR GBR GBRA RGBP BGRP NV12 NV21 I420 YV12 Y42B Y444 YUY2"
     " UYVY P010_10LE P016_LE I420_10LE I422_10LE I422_12LE Y444_16LE "},
    {24, " GBR_10LE GBR_12LE GBR_16LE P012_LE I420_12LE Y444_10LE Y444_12LE "},
    {28, " ARGB64 "},
};

bool is_known_to_gstreamer(const PixelFormat& format) {
  return format.model == ColorModel::kBayer ||
         gst_video_format_from_string(format.name) != GST_VIDEO_FORMAT_UNKNOWN;
}

DevicePool device_pool_for(const PixelFormat& format) {
  const std::string word = std::string(" ") + format.name + " ";
  for (const auto& [minor, names] : kStockFormatsSince) {
    if (GST_VERSION_MINOR >= minor && names.find(word) != std::string_view::npos) {
      return DevicePool::kStock;
    }
  }
  return format.model != ColorModel::kYuv && format.planes == 1 ? DevicePool::kOwn
                                                                : DevicePool::kNone;
}

}  // namespace cudagray
