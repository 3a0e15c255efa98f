// The largest of an ICO's pictures, and among those the deepest.
#include <libavutil/intreadwrite.h>

#include "media/picture/ffmpeg.hpp"
#include "media/video/probe.hpp"
#include "media/video/rewindable.hpp"

namespace cudagray {
namespace {

DecodedFrame frame_of(PictureFile& still) {
  const std::optional<DecodedFrame> frame = still.next();
  return frame ? *frame : throw Damage(kEndsEarly);
}

class Icon final : public PictureFile {
 public:
  explicit Icon(PictureInput& input) : input_(input) {}

  std::optional<DecodedFrame> next() override {
    const Best best = find_best();
    still_ = open_with_ffmpeg(input_, best.codec, best.file);
    DecodedFrame frame = frame_of(*still_);
    if (best.codec == AV_CODEC_ID_BMP && (best.rank.second < 32 || !frame.alpha)) {
      add_mask(best.file, best.rank.second, frame);
    }
    return frame;
  }

  std::vector<std::int64_t> list_pages() override { return one_page_if(true); }

 private:
  static constexpr int kPixelsOfBmp = 10;  // Places in the header that the demuxer makes.
  static constexpr int kBitsOfBmp = 28;

  struct Best {
    std::pair<std::int64_t, int> rank{-1, 0};  // Its pixels, and the bits of each.
    AVCodecID codec = AV_CODEC_ID_NONE;
    std::string file;
  };

  Best find_best() {
    const Input whole = Input::of(std::make_shared<const std::string>(input_.bytes.whole()));
    Watchdog& watchdog = input_.reading.watchdog;
    const Rewindable io(std::make_unique<ByteStream>(whole, watchdog), watchdog);
    const LogCapture log;
    AVFormatContext* opened = own(avformat_alloc_context()).release();
    opened->pb = io.avio();
    opened->flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
    require_of_ffmpeg(avformat_open_input(&opened, "", &demuxer_named("ico"), nullptr), log);
    const Av<AVFormatContext> format(opened);
    Best best;
    for (unsigned count = 0; count < format->nb_streams; ++count) {
      const Av<AVPacket> packet = own(av_packet_alloc());
      require_of_ffmpeg(av_read_frame(format.get(), packet.get()), log);
      const AVCodecParameters& icon = *format->streams[packet->stream_index]->codecpar;
      const std::string_view file = as_text(packet->data, packet->size);
      const bool is_png = icon.codec_id == AV_CODEC_ID_PNG;  // The demuxer does not tell its size.
      const Extent size =
          is_png ? frame_of(*open_with_ffmpeg(input_, icon.codec_id, file)).spec.shape().extent()
                 : Extent{icon.width, icon.height};
      const std::pair rank(std::int64_t{size.width} * size.height,
                           is_png ? 32 : int{AV_RL16(&file[kBitsOfBmp])});
      if (rank > best.rank) {
        best = {rank, icon.codec_id, std::string(file)};
      }
    }
    return best;
  }

  // It follows the pixels, and lies as they would with one bit each. Some writers leave it out.
  void add_mask(std::string_view bmp, int bits, DecodedFrame& frame) {
    const int width = frame.spec.width;
    const int height = frame.spec.height;
    const auto stride = [&](std::size_t depth) { return (width * depth + 31) / 32 * 4; };
    const std::size_t end = AV_RL32(&bmp[kPixelsOfBmp]) + (stride(bits) + stride(1)) * height;
    if (end > bmp.size()) {
      return;
    }
    const OutputPlane alpha = input_.canvas.take(interleaved(1, 8), width, height);
    for (int y = 0; y < height; ++y) {
      const std::string_view row = bmp.substr(end - (y + 1) * stride(1));
      for (int x = 0; x < width; ++x) {
        alpha.row(y)[x] = (row[x / 8] & 0x80 >> x % 8) != 0 ? 0 : 255;
      }
    }
    frame.alpha = alpha;
  }

  PictureInput& input_;
  std::unique_ptr<PictureFile> still_;
};

}  // namespace

std::unique_ptr<PictureFile> open_icon(PictureInput& input) {
  return std::make_unique<Icon>(input);
}

}  // namespace cudagray
