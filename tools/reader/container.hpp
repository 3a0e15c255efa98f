// What a file's headers say, where its demuxer does not pass that on or gets it wrong.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cudagray {

struct Container {
  static constexpr std::size_t kHeadBytes = 4096;

  Container() = default;
  explicit Container(std::string_view head);
  // An MP4's index may lie anywhere in its file.
  void read_index(int file);

  std::string type;  // GStreamer's, or empty if it has no better than a guess.
  bool is_y4m = false;
  bool is_mp4 = false;  // Or QuickTime, or another of that family.
  bool is_playlist = false;
  bool needs_seeking = false;
  bool is_full_range = false;
  bool has_video_track = false;
  bool states_duration = false;
  // Without an edit list, qtdemux ends a segment before the frames that B-frames delay.
  bool segments_end_early = false;
  // How long the file should be, or 0. Demuxers take one that is cut short for a shorter video.
  std::uint64_t declared_size = 0;
  // Bytes that the demuxer is to read in place of the file's own.
  struct Patch {
    std::uint64_t offset = 0;
    std::string bytes;
  } patch;
};

// y4mdec refuses a header of over 80 bytes, as FFmpeg's extensions often make it.
void drop_y4m_extensions(std::string& bytes);

inline std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes) {
    number = number << 8 | byte;
  }
  return number;
}

}  // namespace cudagray
