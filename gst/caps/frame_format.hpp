// What fixed caps say of a pad's frames.
#pragma once

#include <gst/video/video.h>

#include "caps/formats.hpp"

namespace cudagray {

// The spec is one buffer's, which under alternate interlacing is a field. GStreamer has no info for
// Bayer, so that of grey with samples of the same size takes its place.
struct FrameFormat : ImageSpec {
  GstVideoInfo info;

  [[nodiscard]] bool is_bayer() const { return format->model == ColorModel::kBayer; }
  bool operator==(const FrameFormat& other) const {
    return ImageSpec::operator==(other) && gst_video_info_is_equal(&info, &other.info);
  }
};

// By the caps, whose heights may differ by one where the fields' do not.
inline bool is_scaled(const FrameFormat& in, const FrameFormat& out) {
  return in.info.width != out.info.width || in.info.height != out.info.height;
}

inline bool merges_fields(const FrameFormat& in, const FrameFormat& out) {
  return GST_VIDEO_INFO_IS_INTERLACED(&in.info) && !GST_VIDEO_INFO_IS_INTERLACED(&out.info);
}

inline std::optional<Range> stated_range(const GstVideoColorimetry& color) {
  if (color.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) {
    return std::nullopt;
  }
  return color.range == GST_VIDEO_COLOR_RANGE_0_255 ? Range::kFull : Range::kLimited;
}

// Throws a FormatError unless `caps` describe one format of the table, of a size within the limits.
FrameFormat format_of(const GstCaps* caps);
bool describes_a_frame(const GstCaps* caps);
Location location_of(const GstCaps* caps);

// Of one buffer too.
inline PlaneShape shape_of(const GstVideoInfo& info, int plane = 0) {
  gint components[GST_VIDEO_MAX_COMPONENTS];
  gst_video_format_info_component(info.finfo, plane, components);
  const int first = components[0];
  return {GST_VIDEO_INFO_COMP_WIDTH(&info, first), GST_VIDEO_INFO_COMP_HEIGHT(&info, first),
          GST_VIDEO_INFO_COMP_PSTRIDE(&info, first)};
}

// The size of such a buffer with all its planes, if no row is padded.
std::size_t tight_size(const GstVideoInfo& info);

}  // namespace cudagray
