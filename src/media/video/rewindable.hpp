#pragma once

#include <set>

#include "media/byte_stream.hpp"

namespace cudagray {

// A ByteStream for a demuxer, which may go back even in a pipe: an MP4's index can follow its
// frames. What cannot be read again is recorded, in memory at first and then in a temporary file.
class Rewindable {
 public:
  Rewindable(std::unique_ptr<ByteStream> bytes, Watchdog& watchdog);

  [[nodiscard]] AVIOContext* avio() const { return avio_.get(); }
  [[nodiscard]] const ByteStream& bytes() const { return *bytes_; }

  // Once it is known that the demuxer only goes forward.
  void stop_recording() { is_recording_ = false; }
  // A read of these bytes, which the input must have, leaves the reader's memory as it was.
  void leave_unread(std::int64_t position, std::int64_t size);
  // For a format that has no long run of zeros.
  void look_for_holes() { looks_for_holes_ = true; }
  // Whether the demuxer has read past one since the last call.
  bool has_passed_hole();
  // FFmpeg sees a failure as the end. This throws it.
  void check() const;

 private:
  int read(std::span<char> room);
  std::size_t read_on(std::span<char> room);
  void record(std::string_view piece);
  std::int64_t seek(std::int64_t offset, int whence);

  std::unique_ptr<ByteStream> bytes_;  // What it holds is the record's start.
  Watchdog& watchdog_;
  bool is_recording_;
  Descriptor spill_;
  std::int64_t recorded_;
  std::int64_t position_ = 0;
  std::int64_t unread_begin_ = 0;
  std::int64_t unread_end_ = 0;
  bool looks_for_holes_ = false;
  std::set<std::int64_t> holes_;  // Where they end.
  std::exception_ptr failure_;
  Av<AVIOContext> avio_;
};

}  // namespace cudagray
