// What sets some of FFmpeg's demuxers apart from the rest.
#pragma once

#include <algorithm>
#include <string_view>

#include "media/video/ffmpeg.hpp"

namespace cudagray {

struct Container {
  // How it says where it ends.
  enum Length {
    kUnstated,
    kIndex,       // It lists its frames, unless it is in fragments.
    kTicks,       // `nb_frames` counts units of the time base, some of which have no frame.
    kFrameCount,  // The track's duration is that.
    kDuration,    // But a writer to a pipe guesses it.
    kHint,        // A duration that files, too, can have wrong. The demuxer checks their size.
    kLastFrame,   // No more than a closing mark follows that.
  };
  enum Contents { kPackets, kPlaylist, kOtherFiles };

  std::string_view name;
  Length length = kUnstated;
  Contents contents = kPackets;
  // Files may be joined end to end, and a packet before the joint is then flagged as corrupt.
  bool may_be_spliced = false;
};

inline constexpr Container kContainers[] = {
    {"mov", Container::kIndex},
    {"avi", Container::kTicks},
    {"flv", Container::kDuration},
    {"mxf", Container::kFrameCount},
    {"rtsp", Container::kDuration},
    {"matroska", Container::kHint},
    {"asf", Container::kHint},
    {"yuv4mpegpipe", Container::kLastFrame},
    {"ogg", Container::kLastFrame},
    {"mpegts", Container::kUnstated, Container::kPackets, true},
    {"hls", Container::kDuration, Container::kPlaylist, true},
    // FFmpeg 5.1 opens DASH's parts by itself, and checks no certificate.
    {"dash", Container::kUnstated, Container::kOtherFiles},
    {"concat", Container::kUnstated, Container::kOtherFiles},
    {"imf", Container::kUnstated, Container::kOtherFiles},
    {"sdp", Container::kUnstated, Container::kOtherFiles},
};

inline const Container& container_of(const AVInputFormat& format) {
  static constexpr Container kUsual{};
  const std::string_view names = format.name;
  const Container* row =
      std::ranges::find(kContainers, names.substr(0, names.find(',')), &Container::name);
  return row != std::end(kContainers) ? *row : kUsual;
}

}  // namespace cudagray
