// What a file's headers say, where its demuxer does not pass that on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cudagray {

struct Container {
  static constexpr std::size_t kHeadBytes = 4096;

  explicit Container(std::string_view head);

  // How long the file should be, or 0. Demuxers take one that is cut short for a shorter video.
  // MP4's is known only from the `file` itself; pass -1 for a pipe.
  [[nodiscard]] std::uint64_t declared_size(int file) const;

  bool is_y4m;
  std::string type;  // GStreamer's, or empty if it has no better than a guess.
  bool is_mp4;       // Or QuickTime, or another of that family.
  bool needs_seeking;
  bool is_full_range;

 private:
  std::uint64_t size_in_head_ = 0;
};

inline std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes) {
    number = number << 8 | byte;
  }
  return number;
}

}  // namespace cudagray
