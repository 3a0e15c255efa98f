#include "media/video/video_medium.hpp"

#include "media/video/indexer.hpp"
#include "media/video/playback.hpp"
#include "media/video/video_seeker.hpp"

namespace cudagray {
namespace {

Decoder::Delay delay_for(const Demuxer& demuxer, const ReadOptions& options) {
  if (!demuxer.may_be_endless()) {
    return Decoder::Delay::kAny;
  }
  // A pipe may come from a file or from a camera.
  return demuxer.is_live() || options.latest ? Decoder::Delay::kNone : Decoder::Delay::kShort;
}

class VideoMedium final : public Medium {
 public:
  VideoMedium(const Input& input, std::unique_ptr<ByteStream> bytes, const AVInputFormat& format,
              Reading& reading)
      : reading_(reading),
        is_download_(input.kind == Input::Kind::kUrl),
        has_table_(container_of(format).length == Container::kIndex),
        // A playlist's parts are fetched one by one.
        can_seek_(bytes &&
                  (bytes->can_seek() || container_of(format).contents == Container::kPlaylist)),
        open_([&input, &format, &reading, has_bytes = bytes != nullptr,
               first = std::make_shared<std::unique_ptr<ByteStream>>(std::move(bytes))](
                  Diagnostics& diagnostics, Demuxer::Packets packets) {
          if (has_bytes && !*first) {
            *first = std::make_unique<ByteStream>(input, reading.watchdog);
          }
          return std::make_unique<Demuxer>(input, std::move(*first), format, packets,
                                           reading.watchdog, diagnostics);
        }) {}

  std::unique_ptr<Source> play() override {
    std::unique_ptr<Demuxer> demuxer = open_(reading_.diagnostics, Demuxer::Packets::kParsed);
    const ParallelDecoder::Use use{.delay = delay_for(*demuxer, reading_.options),
                                   .is_piped = demuxer->input().kind == Input::Kind::kPipe};
    return std::make_unique<Playback>(std::move(demuxer), use, reading_, reading_.diagnostics);
  }

  std::optional<Index> index(const IndexEffort& effort) override {
    std::optional<Index> index;
    if (can_seek_ && has_table_ && effort.least == Index::Basis::kTable) {
      index = index_table(open_, reading_);
    }
    // A caller that could as well decode as it goes does not want a download twice.
    const bool is_needed = effort.most == Index::Basis::kFrames;
    if (!index && can_seek_ && effort.least != Index::Basis::kFrames &&
        (is_needed || !is_download_)) {
      index = index_packets(open_, reading_, effort.packets);
    }
    if (!index && can_seek_ && is_needed) {
      index = index_frames(open_, reading_);
    }
    if (index) {
      constexpr const char* kBases[] = {"its tables", "its packets", "decoding"};
      log_step(
          text_of("indexed ", index->size(), " frames by ", kBases[int(index->summary.basis)]));
    }
    return index;
  }

  std::unique_ptr<Seeker> seek(const Index& index) override {
    return seek_video(open_, index, reading_);
  }

 private:
  Reading& reading_;
  bool is_download_;
  bool has_table_;
  bool can_seek_;
  OpenDemuxer open_;
};

}  // namespace

std::unique_ptr<Medium> open_video(const Input& input, std::unique_ptr<ByteStream> bytes,
                                   const AVInputFormat& format, Reading& reading) {
  return std::make_unique<VideoMedium>(input, std::move(bytes), format, reading);
}

}  // namespace cudagray
