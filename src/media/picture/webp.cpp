// WebP, still or animated, by libwebp.
#include <libavutil/intreadwrite.h>
#include <webp/demux.h>

#include "media/owner.hpp"
#include "media/picture/picture_file.hpp"

namespace cudagray {
namespace {

class Webp final : public PictureFile {
 public:
  explicit Webp(PictureInput& input) {
    const std::string_view head = input.bytes.peek(8);
    const std::size_t size = 8UL + (head.size() >= 8 ? AV_RL32(&head[4]) : 0);  // As RIFF has it.
    const std::string_view bytes = input.bytes.peek(size).substr(0, size);
    is_all_ = std::ssize(bytes) == input.bytes.size();
    input.bytes.skip(bytes.size());
    input.may_repeat = true;
    const WebPData data{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
    const Owner<WebPDemuxer, WebPDemuxDelete> demuxer(WebPDemux(&data));
    if (!demuxer) {
      throw Damage("its chunks are not whole");
    }
    shape_ = {int(WebPDemuxGetI(demuxer.get(), WEBP_FF_CANVAS_WIDTH)),
              int(WebPDemuxGetI(demuxer.get(), WEBP_FF_CANVAS_HEIGHT)), 4};
    check_claim(interleaved(4, 8), shape_.width, shape_.height);
    flags_ = WebPDemuxGetI(demuxer.get(), WEBP_FF_FORMAT_FLAGS);
    if (WebPChunkIterator exif; WebPDemuxGetChunk(demuxer.get(), "EXIF", 1, &exif) != 0) {
      turn_ = turn_by_exif(as_text(exif.chunk.bytes, exif.chunk.size));
      WebPDemuxReleaseChunkIterator(&exif);
    }
    decoder_.reset(WebPAnimDecoderNew(&data, nullptr));
    if (!decoder_) {
      throw Damage("its header is not valid, or there is not enough memory for it");
    }
  }

  std::optional<DecodedFrame> next() override {
    std::uint8_t* rgba = nullptr;
    const int start = end_;
    if (WebPAnimDecoderGetNext(decoder_.get(), &rgba, &end_) == 0) {
      throw Damage("libwebp cannot decode it");
    }
    DecodedFrame frame = view_of(interleaved(4, 8), {rgba, 4L * shape_.width, shape_}, true);
    frame.turn = turn_;
    frame.codec = "webp";
    if ((flags_ & ANIMATION_FLAG) != 0) {  // Browsers show a frame of 10 ms or less for 100.
      frame.timing.duration = (end_ - start > 10 ? end_ - start : 100) / 1000.0;
    }
    return frame;
  }

  std::vector<std::int64_t> list_pages() override {
    return one_page_if(is_all_ && (flags_ & ANIMATION_FLAG) == 0);
  }

  [[nodiscard]] bool has_next() const override {
    return WebPAnimDecoderHasMoreFrames(decoder_.get()) != 0;
  }

 private:
  Owner<WebPAnimDecoder, WebPAnimDecoderDelete> decoder_;
  PlaneShape shape_{};
  std::uint32_t flags_ = 0;
  bool is_all_ = false;  // Of the input.
  Turn turn_;
  int end_ = 0;  // Of the last frame, in milliseconds.
};

}  // namespace

std::unique_ptr<PictureFile> open_webp(PictureInput& input) {
  return std::make_unique<Webp>(input);
}

}  // namespace cudagray
