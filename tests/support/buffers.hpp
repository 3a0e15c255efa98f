// Test pictures into GstBuffers, and back out.
#pragma once

#include <gst/video/video.h>

#include <tuple>

#include "support/picture.hpp"
#include "util/refs.hpp"

using cudagray::Ref;

inline const std::string kSystemMemory = "video/x-raw";
inline const std::string kCudaMemory = "video/x-raw(memory:CUDAMemory)";

std::string video_caps(const std::string& format, int width, int height,
                       const std::string& memory = kSystemMemory);

inline std::string colorimetry_of(const std::string& range) {
  return range == "full" ? "1:3:5:1" : "bt709";
}

Ref<GstCaps> caps_of(const std::string& text);

// kSystemMemory or kCudaMemory, for each run of structures in turn.
std::vector<std::string> memories_of(const GstCaps* caps);

// The list in one structure.
std::vector<std::string> formats_in(const GstCaps* caps, guint structure);

Ref<GstBuffer> buffer_of(const Bytes& bytes);

// Rows padded to 4 bytes and no meta: GStreamer's default.
Ref<GstBuffer> default_frame(const Picture& picture, const std::string& format = usual_format());

// The first plane alone, so that a read of any other shows.
Ref<GstBuffer> frame_with_meta(const Picture& picture, const std::string& format, Layout layout);

GstVideoMeta* add_video_meta(GstBuffer* buffer, const std::string& format, int width, int height,
                             Layout layout);

// A stock pool of GRAY8 frames with aligned rows, as a downstream configures it to offer.
Ref<GstBufferPool> aligned_pool(int width, int height, guint stride);

// A custom meta. A suite that does not fork registers it again for the second element.
void register_meta(const char* name, const gchar** tags);

void add_crop_meta(GstBuffer* buffer, guint x, guint y, guint width, guint height);

// An overlay composition of one rectangle: its x, y, width and height.
using OverlayPlace = std::tuple<gint, gint, guint, guint>;
void add_overlay_meta(GstBuffer* buffer, OverlayPlace place);
OverlayPlace overlay_place_in(GstBuffer* buffer);

// The same bytes and metas, in a new memory from each of the ascending `cuts` on.
Ref<GstBuffer> in_pieces(GstBuffer* buffer, std::vector<std::size_t> cuts);

inline Ref<GstBuffer> again(const Ref<GstBuffer>& buffer) {
  return Ref<GstBuffer>(gst_buffer_ref(buffer.get()));
}

Bytes bytes_of(GstBuffer* buffer);

// The tight rows of a GRAY8 buffer, found as any GStreamer element would find them.
Bytes gray_rows(GstBuffer* buffer, int width, int height);

// Checks that `buffer` is the reference's grey version of `picture`.
void expect_gray(GstBuffer* buffer, const Picture& picture,
                 const std::string& method = default_method());
