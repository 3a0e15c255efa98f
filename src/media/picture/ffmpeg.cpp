// PNM, BMP, JPEG 2000 and rarer stills, by FFmpeg's decoders.
#include "media/picture/ffmpeg.hpp"

#include <libavutil/intreadwrite.h>

#include <charconv>

#include "media/owner.hpp"
#include "media/video/frame_adapter.hpp"
#include "media/video/messages.hpp"

namespace cudagray {
namespace {

constexpr std::string_view kErrorsOfKind[] = {"supported", "Unknown"};

// FFmpeg scales a binary PNM so roughly that for some maxima, such as 250, white becomes black.
template <typename Sample>
void scale_exactly(std::string_view file, AVFrame& frame) {
  const std::size_t row = (file[1] == '6' ? 3UL : 1UL) * frame.width;
  const std::size_t start = file.size() - row * frame.height * sizeof(Sample);
  constexpr std::uint32_t kMost = std::numeric_limits<Sample>::max();
  std::uint32_t white = kMost;
  std::from_chars(&file[file.find_last_not_of("0123456789", start - 2) + 1], &file[start], white);
  const auto* from = reinterpret_cast<const std::uint8_t*>(&file[start]);
  for (std::ptrdiff_t y = 0; y < frame.height && white > 0 && white < kMost; ++y) {
    for (Sample& to :
         std::span(reinterpret_cast<Sample*>(frame.data[0] + y * frame.linesize[0]), row)) {
      const std::uint32_t value = sizeof to == 1 ? from[0] : from[0] << 8 | from[1];
      to = (std::min(value, white) * kMost + white / 2) / white;
      from += sizeof to;
    }
  }
}

// FFmpeg only shifts JPEG 2000's samples to the top, so that the white of one bit is 128.
template <typename Sample>
void scale_shifted(AVFrame& frame, int samples, int bits) {
  constexpr std::uint32_t kMost = std::numeric_limits<Sample>::max();
  const int shift = std::numeric_limits<Sample>::digits - bits;
  const std::uint32_t white = kMost >> shift;
  for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
    for (Sample& sample :
         std::span(reinterpret_cast<Sample*>(frame.data[0] + y * frame.linesize[0]),
                   1UL * samples * frame.width)) {
      sample = ((sample >> shift) * kMost + white / 2) / white;
    }
  }
}

// For a JPEG 2000 that has fewer bits than its frame's format.
void widen(AVFrame& frame, const AVPixFmtDescriptor& format, int bits) {
  if ((format.flags & (AV_PIX_FMT_FLAG_PLANAR | AV_PIX_FMT_FLAG_PAL)) != 0 ||
      frame.format == AV_PIX_FMT_YA16) {
    throw Failure("FFmpeg garbles JPEG 2000 of ", bits, " bits with ",
                  (format.flags & AV_PIX_FMT_FLAG_PAL) != 0 ? "a palette"
                  : frame.format == AV_PIX_FMT_YA16         ? "grey and alpha"
                                                            : "YUV");
  }
  format.comp[0].depth > 8 ? scale_shifted<std::uint16_t>(frame, format.nb_components, bits)
                           : scale_shifted<std::uint8_t>(frame, format.nb_components, bits);
}

class FfmpegStill final : public PictureFile {
 public:
  FfmpegStill(PictureInput& input, AVCodecID id, std::optional<std::string_view> part)
      : input_(input), part_(part) {
    const AVCodec* decoder = avcodec_find_decoder(id);
    if (decoder == nullptr) {
      throw Failure("this FFmpeg has no decoder for ", avcodec_get_name(id));
    }
    codec_ = own(avcodec_alloc_context3(decoder));
    codec_->thread_type = FF_THREAD_SLICE;
    codec_->thread_count = int(input.reading.threads());
  }

  std::optional<DecodedFrame> next() override {
    const std::string_view file = part_ ? *part_ : next_file();
    input_.bytes.skip(part_ ? 0 : file.size());
    const Av<AVPacket> packet = own(av_packet_alloc());
    packet->data = reinterpret_cast<std::uint8_t*>(const_cast<char*>(file.data()));
    packet->size = int(file.size());
    const LogCapture log;
    require_of_ffmpeg(avcodec_open2(codec_.get(), nullptr, nullptr), log);
    require_of_ffmpeg(avcodec_send_packet(codec_.get(), packet.get()), log);
    avcodec_send_packet(codec_.get(), nullptr);
    require_of_ffmpeg(avcodec_receive_frame(codec_.get(), frame_.get()), log);
    if (!log.error.empty()) {
      input_.spoil(log.error, !input_.may_repeat);
    }
    const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(AVPixelFormat(frame_->format));
    if ((format.flags & AV_PIX_FMT_FLAG_FLOAT) != 0) {
      throw Failure("its samples are of type float, which has no agreed black and white");
    }
    if (file.starts_with("P5") || file.starts_with("P6")) {
      format.comp[0].depth > 8 ? scale_exactly<std::uint16_t>(file, *frame_)
                               : scale_exactly<std::uint8_t>(file, *frame_);
    }
    if (const int bits = codec_->bits_per_raw_sample;
        codec_->codec_id == AV_CODEC_ID_JPEG2000 && bits > 0 && bits < format.comp[0].depth) {
      widen(*frame_, format, bits);
    }
    DecodedFrame view = adapter_.view_of(*frame_, AV_PIX_FMT_NONE);
    view.codec = codec_->codec_id == AV_CODEC_ID_PAM ? "pnm" : avcodec_get_name(codec_->codec_id);
    return view;
  }

  std::vector<std::int64_t> list_pages() override {
    return one_page_if(std::ssize(next_file()) == input_.bytes.size());
  }

 private:
  std::string_view next_file() {
    const AVCodecID id = codec_->codec_id;
    const Owner<AVCodecParserContext, av_parser_close> parser(av_parser_init(id));
    input_.may_repeat = parser || id == AV_CODEC_ID_BMP;
    return id == AV_CODEC_ID_BMP ? next_bmp() : parser ? next_by(*parser) : input_.bytes.whole();
  }

  // As many bytes as the parser says that the picture has. Metadata can mislead all but PNM's, so
  // their word counts only if another such file begins there.
  std::string_view next_by(AVCodecParserContext& parser) {
    const std::string start(input_.bytes.peek(kStartBytes).substr(0, kStartBytes));
    const LogCapture log;
    for (std::size_t fed = 0, end = 0;;) {
      std::string piece(input_.bytes.peek(fed + 1).substr(fed));
      const auto count = int(piece.size());
      piece.append(AV_INPUT_BUFFER_PADDING_SIZE, '\0');
      std::uint8_t* copy = nullptr;
      int size = 0;
      const int taken =
          av_parser_parse2(&parser, codec_.get(), &copy, &size,
                           reinterpret_cast<std::uint8_t*>(piece.data()), count, 0, 0, 0);
      require_of_ffmpeg(log.claim.empty() ? 0 : AVERROR(EINVAL), log);
      end += size;
      if (size > 0 && (codec_->codec_id == AV_CODEC_ID_PAM || begins_at(end, start))) {
        return input_.bytes.peek(0).substr(0, end);
      }
      if (count == 0) {
        return input_.bytes.peek(0);
      }
      fed += size > 0 ? taken : count;
    }
  }

  bool begins_at(std::size_t place, std::string_view start) {
    const std::string_view bytes = input_.bytes.peek(place + start.size());
    return place < bytes.size() && bytes.substr(place).starts_with(start);
  }

  // The size in a header is often wrong, so it counts only if another file begins there.
  std::string_view next_bmp() {
    const std::string_view head = input_.bytes.peek(6);
    const std::size_t size = head.size() >= 6 ? AV_RL32(&head[2]) : 0;
    return size > 0 && begins_at(size, "BM") ? input_.bytes.peek(0).substr(0, size)
                                             : input_.bytes.peek(SIZE_MAX);
  }

  PictureInput& input_;
  std::optional<std::string_view> part_;
  Av<AVCodecContext> codec_;
  Av<AVFrame> frame_ = own(av_frame_alloc());
  FrameAdapter adapter_{nullptr};
};

}  // namespace

void require_of_ffmpeg(int status, const LogCapture& log) {
  if (status == AVERROR(ENOMEM)) {
    throw std::bad_alloc();
  }
  if (status >= 0) {
    return;
  }
  const std::string cause = log.cause_of(status);
  if (!log.claim.empty()) {
    throw Failure(cause);
  }
  if (status == AVERROR_PATCHWELCOME || holds_any(cause, kErrorsOfKind)) {
    throw Failure("this kind of picture cannot be read: ", cause);
  }
  throw Damage(cause);
}

std::unique_ptr<PictureFile> open_with_ffmpeg(PictureInput& input, AVCodecID codec,
                                              std::optional<std::string_view> part) {
  return std::make_unique<FfmpegStill>(input, codec, part);
}

// Any of the family's decoders reads them all.
std::unique_ptr<PictureFile> open_pnm(PictureInput& input) {
  return open_with_ffmpeg(input, AV_CODEC_ID_PAM);
}

}  // namespace cudagray
