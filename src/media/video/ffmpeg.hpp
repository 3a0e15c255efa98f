// FFmpeg's headers, owners of its objects, and all that differs from version 5.1 to 8.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <memory>
#include <new>
#include <optional>

namespace cudagray {

struct AvFree {
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVCodecParameters* stream) const { avcodec_parameters_free(&stream); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  void operator()(AVFormatContext* format) const {
    format->iformat != nullptr ? avformat_close_input(&format) : avformat_free_context(format);
  }
  // One of `make_avio`'s.
  void operator()(AVIOContext* io) const {
    av_free(io->buffer);
    avio_context_free(&io);
  }
};

template <typename Object>
using Av = std::unique_ptr<Object, AvFree>;

template <typename Object>
Av<Object> own(Object* allocated) {
  return allocated != nullptr ? Av<Object>(allocated) : throw std::bad_alloc();
}

class AvOptions {
 public:
  AvOptions() = default;
  AvOptions(const AvOptions&) = delete;
  AvOptions& operator=(const AvOptions&) = delete;
  ~AvOptions() { av_dict_free(&entries_); }

  // A null value leaves the option out.
  void set(const char* name, const char* value) { av_dict_set(&entries_, name, value, 0); }
  AVDictionary** get() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

#if LIBAVFORMAT_VERSION_MAJOR >= 61
using BytesToWrite = const std::uint8_t*;
#else
using BytesToWrite = std::uint8_t*;
#endif

// For reading or for writing, whichever has a function.
inline Av<AVIOContext> make_avio(void* self, int (*read)(void*, std::uint8_t*, int),
                                 int (*write)(void*, BytesToWrite, int),
                                 std::int64_t (*seek)(void*, std::int64_t, int)) {
  constexpr int kSize = 65536;
  auto* buffer = static_cast<std::uint8_t*>(av_malloc(kSize));
  return own(buffer == nullptr
                 ? nullptr
                 : avio_alloc_context(buffer, kSize, write != nullptr, self, read, write, seek));
}

// A packet's display time, or its decoding time where the container has no other.
inline std::int64_t stated_time(std::int64_t pts, std::int64_t dts) {
  return pts != AV_NOPTS_VALUE ? pts : dts;
}

// What a frame's time depends on.
struct Picture {
  static Picture of(const AVFrame& frame) {
    return {frame.pts, frame.pict_type == AV_PICTURE_TYPE_B, frame.repeat_pict};
  }

  std::int64_t pts = 0;  // Its packet's.
  bool is_b = false;
  int repeated_fields = 0;
};

// FFV1 is listed as such, though its frames may inherit the state of its entropy coder.
inline bool is_intra_only(AVCodecID id) {
  const AVCodecDescriptor* codec = avcodec_descriptor_get(id);
  return codec != nullptr && (codec->props & AV_CODEC_PROP_INTRA_ONLY) != 0 &&
         id != AV_CODEC_ID_FFV1;
}

inline bool is_older_mpeg(AVCodecID id) {
  return id == AV_CODEC_ID_MPEG1VIDEO || id == AV_CODEC_ID_MPEG2VIDEO || id == AV_CODEC_ID_MPEG4;
}

inline bool is_interlaced(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
  return frame.interlaced_frame != 0;
#endif
}

// Null if it has none.
inline const std::uint8_t* display_matrix_of(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
  const AVPacketSideData* data =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  return data != nullptr ? data->data : nullptr;
#else
  return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
}

}  // namespace cudagray
