// The video that goes to NVDEC, because it gives the CPU's bytes there.
#pragma once

#include "media/video/ffmpeg.hpp"

namespace cudagray {

// The others' decoders are not exact by their standards.
inline bool suits_nvdec(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_VP9 ||
         codec == AV_CODEC_ID_AV1;
}

// About the memory that a decoder needs, with room for the grey frames that wait for reuse. One
// that only just fitted would leave them none, where decoding on the CPU would have worked.
inline std::size_t room_for_nvdec(const AVCodecParameters& track) {
  constexpr std::size_t kBytesForAPixel = 50;
  constexpr std::size_t kBytesForGray = 128 << 20;
  return kBytesForAPixel * track.width * track.height + kBytesForGray;
}

// For a decoder that has come to a new format. NVDEC may still refuse it.
inline bool suits_nvdec(const AVCodecContext& codec, bool is_mono_h264, bool is_at_keyframe) {
  constexpr int kHigh10 = 110;
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(codec.sw_pix_fmt);
  const bool is_yuv =
      format.nb_components == 3 && (format.flags & AV_PIX_FMT_FLAG_RGB) == 0 && !is_mono_h264;
  const bool is_rare_h264 = codec.codec_id == AV_CODEC_ID_H264 && (codec.profile & 0xff) > kHigh10;
  // FFmpeg 8.1 has NVDEC round an odd side up.
  const bool is_even = codec.coded_width % 2 == 0 && codec.coded_height % 2 == 0;
  // VP9 may change its size at any frame, and a new NVDEC decoder has none of the earlier ones.
  const bool starts_anew = is_at_keyframe || codec.codec_id != AV_CODEC_ID_VP9;
  return is_yuv && !is_rare_h264 && is_even && starts_anew;
}

}  // namespace cudagray
