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
    kAnimation,   // `nb_frames` counts them, if it is known. Its demuxer needs to seek.
    kDuration,    // But a writer to a pipe guesses it.
    kHint,        // A duration that files, too, can have wrong. The demuxer checks their size.
  };
  enum Contents { kPackets, kPlaylist, kOtherFiles };

  // One that has no index, or whose times may jump, by its demuxer's flags.
  [[nodiscard]] bool seeks_by_bytes(int flags) const {
    return (flags & (AVFMT_TS_DISCONT | AVFMT_GENERIC_INDEX | AVFMT_NOTIMESTAMPS)) != 0 &&
           name != "ogg";
  }

  std::string_view name;
  Length length = kUnstated;
  Contents contents = kPackets;
  // More bytes than these behind the last packet are a cut frame, or a file that was not read.
  std::int64_t longest_trailer = INT64_MAX;
  // Its files may be joined end to end, and a packet before the joint is then flagged as corrupt.
  bool is_transport_stream = false;
  const char* size_tag = "";  // The tag in which it may state its size in bytes.
};

inline constexpr Container kContainers[] = {
    {.name = "mov", .length = Container::kIndex},
    {.name = "avi", .length = Container::kTicks},
    {.name = "mxf", .length = Container::kFrameCount},
    {.name = "flv",
     .length = Container::kDuration,
     .longest_trailer = 16384,
     .size_tag = "filesize"},
    {.name = "rtsp", .length = Container::kDuration},
    {.name = "matroska", .length = Container::kHint},
    {.name = "asf", .length = Container::kHint},
    {.name = "gif", .length = Container::kAnimation},
    {.name = "apng", .length = Container::kAnimation},
    {.name = "yuv4mpegpipe", .longest_trailer = 0},
    {.name = "ogg", .longest_trailer = 0},
    {.name = "mpegts", .is_transport_stream = true},
    {.name = "hls",
     .length = Container::kDuration,
     .contents = Container::kPlaylist,
     .is_transport_stream = true},
    // FFmpeg 5.1 opens DASH's parts by itself, and checks no certificate.
    {.name = "dash", .contents = Container::kOtherFiles},
    {.name = "concat", .contents = Container::kOtherFiles},
    {.name = "imf", .contents = Container::kOtherFiles},
    {.name = "sdp", .contents = Container::kOtherFiles},
};

// Of an MP4's track. Its header does not count the frames of fragments, and an edit list may have
// frames listed again.
inline bool has_fragments(AVStream& track) {
  std::int64_t frames = 0;
  std::int64_t position = -1;
  const int entries = avformat_index_get_entries_count(&track);
  for (int index = 0; entries > track.nb_frames && index < entries && frames <= track.nb_frames;
       ++index) {
    const std::int64_t next = avformat_index_get_entry(&track, index)->pos;
    frames += next > position ? 1 : 0;
    position = std::max(position, next);
  }
  return frames > track.nb_frames;
}

inline const Container& container_of(const AVInputFormat& format) {
  static constexpr Container kUsual{};
  const std::string_view names = format.name;
  const Container* row =
      std::ranges::find(kContainers, names.substr(0, names.find(',')), &Container::name);
  return row != std::end(kContainers) ? *row : kUsual;
}

}  // namespace cudagray
