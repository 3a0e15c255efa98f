#include "media/video/probe.hpp"

extern "C" {
#include <libavdevice/avdevice.h>
}

#include "media/video/access.hpp"
#include "media/video/log.hpp"

namespace cudagray {

constexpr std::size_t kFewestBytes = 32;
// As in FFmpeg's own probe, which would keep a slow camera waiting for the first of these.
constexpr std::size_t kUsualBytes = 2048;
constexpr std::size_t kMostBytes = 1 << 20;

Probe probe_format(ByteStream& bytes) {
  const LogCapture log;
  for (std::size_t size = kFewestBytes;; size *= 2) {
    std::string head(bytes.peek(size).substr(0, size));
    const bool is_last = head.size() < size || size == kMostBytes;
    const auto length = int(head.size());
    head.append(AVPROBE_PADDING_SIZE, '\0');
    const AVProbeData data{kPlaylistName, reinterpret_cast<std::uint8_t*>(head.data()), length, ""};
    int score = 0;
    const AVInputFormat* format = av_probe_input_format3(&data, 1, &score);
    const bool is_sure =
        format != nullptr &&
        (size < kUsualBytes && !is_last ? score == AVPROBE_SCORE_MAX : score > AVPROBE_SCORE_RETRY);
    if (is_sure || is_last) {
      return {format, is_sure};
    }
  }
}

// Such demuxers are named after their codecs.
AVCodecID Probe::still_codec() const {
  const std::string_view name = format->name;
  const std::string codec(name == "j2k_pipe" ? "jpeg2000" : name.substr(0, name.find("_pipe")));
  const AVCodecDescriptor* found = avcodec_descriptor_get_by_name(codec.c_str());
  return name.ends_with("_pipe") && found != nullptr ? found->id : AV_CODEC_ID_NONE;
}

const AVInputFormat& demuxer_named(const char* name) {
  [[maybe_unused]] static const bool has_devices = (avdevice_register_all(), true);
  const AVInputFormat* format = av_find_input_format(name);
  return format != nullptr ? *format : throw Failure("this FFmpeg was built without ", name);
}

}  // namespace cudagray
