#pragma once

#include "media/source.hpp"
#include "media/video/ffmpeg.hpp"

namespace cudagray {

// Describes a decoder's frames to the core.
class FrameAdapter {
 public:
  // `track` must outlive this. A still has none: its range is full, and its pixels are square.
  explicit FrameAdapter(AVStream* track);
  // For frames in the midst of a track, where its first has told of the turn.
  FrameAdapter(AVStream& track, Turn turn) : track_(&track), turn_(turn) {}

  // Valid for as long as `frame` is, and until the next call. It has no timing.
  // `coded` is the Decoder's word on what its samples are.
  DecodedFrame view_of(AVFrame& frame, AVPixelFormat coded);

 private:
  const AVFrame& downloaded(const AVFrame& frame);
  const AVFrame& unpacked(const AVFrame& frame);

  AVStream* track_;
  Turn turn_;
  Av<SwsContext> scaler_;
  Av<AVFrame> copy_ = own(av_frame_alloc());
};

}  // namespace cudagray
