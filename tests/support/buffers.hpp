// Test pictures into GstBuffers, and back out.
#pragma once

#include <gst/video/video.h>

#include "refs.hpp"
#include "support/picture.hpp"

using cudagray::Ref;

inline const std::string kSystemMemory = "video/x-raw";
inline const std::string kCudaMemory = "video/x-raw(memory:CUDAMemory)";

std::string video_caps(const std::string& format, int width, int height,
                       const std::string& memory = kSystemMemory);

Ref<GstCaps> caps_of(const std::string& text);

// kSystemMemory or kCudaMemory, for each structure in turn.
std::vector<std::string> memories_of(const GstCaps* caps);

Ref<GstBuffer> buffer_of(const Bytes& bytes);

// Rows padded to 4 bytes and no meta: GStreamer's default.
Ref<GstBuffer> default_frame(const Picture& picture, const std::string& format = "RGB");

Ref<GstBuffer> frame_with_meta(const Picture& picture, const std::string& format, Layout layout);

GstVideoMeta* add_video_meta(GstBuffer* buffer, const std::string& format, int width, int height,
                             Layout layout);

Bytes bytes_of(GstBuffer* buffer);

// The tight rows of a GRAY8 buffer, found as any GStreamer element would find them.
Bytes gray_rows(GstBuffer* buffer, int width, int height);

// Checks that `buffer` is the reference's grey version of `picture`.
void expect_gray(GstBuffer* buffer, const Picture& picture, const std::string& method = "bt601");
