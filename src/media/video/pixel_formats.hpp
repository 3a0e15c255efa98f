// FFmpeg's pixel formats, as the core's.
#pragma once

#include "core/image.hpp"
#include "media/video/ffmpeg.hpp"

namespace cudagray {

struct Layout {
  PixelFormat format;
  const AVComponentDescriptor* alpha = nullptr;
};

// Null if the core cannot read it as it lies.
const Layout* layout_of(AVPixelFormat format);

// What libswscale can make of such a format with no loss.
AVPixelFormat nearest_with_layout(AVPixelFormat format);

// Of an NVDEC frame, from a stream of YUV in the format `coded`.
const Layout& nvdec_layout_of(const AVFrame& frame, AVPixelFormat coded);

bool is_mono(AVPixelFormat format);

}  // namespace cudagray
