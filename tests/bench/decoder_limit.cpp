// decoder-limit FILE cpu|cuda DECODERS GROUPS
// Prints the frames a second of so many open libavcodec decoders that do nothing else. Each decodes
// so many of the file's groups, which must be closed, on one thread and with no flush.
#include <barrier>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "media/video/ffmpeg.hpp"

namespace cudagray {
namespace {

using Group = std::vector<Av<AVPacket>>;

void require(int status) {
  if (status < 0) {
    std::fprintf(stderr, "FFmpeg has failed with %d\n", status);
    std::_Exit(1);
  }
}

std::vector<Group> groups_of(AVFormatContext& file) {
  std::vector<Group> groups;
  for (Av<AVPacket> packet; av_read_frame(&file, (packet = own(av_packet_alloc())).get()) >= 0;) {
    if (groups.empty() || (packet->flags & AV_PKT_FLAG_KEY) != 0) {
      groups.emplace_back();
    }
    groups.back().push_back(std::move(packet));
  }
  return groups;
}

Av<AVCodecContext> open_decoder(const AVCodecParameters& track, AVBufferRef* device) {
  Av<AVCodecContext> codec = own(avcodec_alloc_context3(avcodec_find_decoder(track.codec_id)));
  require(avcodec_parameters_to_context(codec.get(), &track));
  codec->hw_device_ctx = device != nullptr ? av_buffer_ref(device) : nullptr;
  require(avcodec_open2(codec.get(), nullptr, nullptr));
  return codec;
}

int decode(AVCodecContext& codec, const Group& group) {
  const Av<AVFrame> frame = own(av_frame_alloc());
  int frames = 0;
  for (const Av<AVPacket>& packet : group) {
    require(avcodec_send_packet(&codec, packet.get()));
    for (; avcodec_receive_frame(&codec, frame.get()) == 0; ++frames) {
      require((frame->format == AV_PIX_FMT_CUDA) == (codec.hw_device_ctx != nullptr) ? 0 : -1);
    }
  }
  return frames;
}

double frames_a_second(const char* name, bool on_nvdec, int decoders, int groups_for_each) {
  AVFormatContext* opened = nullptr;
  require(avformat_open_input(&opened, name, nullptr, nullptr));
  const Av<AVFormatContext> file(opened);
  const std::vector<Group> groups = groups_of(*file);
  AVBufferRef* made = nullptr;
  require(on_nvdec ? av_hwdevice_ctx_create(&made, AV_HWDEVICE_TYPE_CUDA, nullptr, nullptr, 0) : 0);
  const Av<AVBufferRef> device(made);

  std::barrier together(decoders + 1);
  std::atomic<int> frames = 0;
  std::atomic<int> taken = 0;
  const auto work = [&] {
    const Av<AVCodecContext> codec = open_decoder(*file->streams[0]->codecpar, device.get());
    decode(*codec, groups.front());
    together.arrive_and_wait();
    for (int group = 0; (group = taken++) < decoders * groups_for_each;) {
      frames += decode(*codec, groups[group % groups.size()]);
    }
    together.arrive_and_wait();
  };
  std::vector<std::jthread> threads(decoders);
  for (std::jthread& thread : threads) {
    thread = std::jthread(work);
  }
  together.arrive_and_wait();
  const auto start = std::chrono::steady_clock::now();
  together.arrive_and_wait();
  return frames / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace
}  // namespace cudagray

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::fputs("usage: decoder-limit FILE cpu|cuda DECODERS GROUPS\n", stderr);
    return 2;
  }
  std::printf("%.0f\n", cudagray::frames_a_second(argv[1], std::string(argv[2]) == "cuda",
                                                  std::stoi(argv[3]), std::stoi(argv[4])));
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
