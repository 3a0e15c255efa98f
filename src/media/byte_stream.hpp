#pragma once

#include <span>

#include "media/input.hpp"
#include "media/video/ffmpeg.hpp"
#include "media/watchdog.hpp"

namespace cudagray {

// The bytes of a file, a pipe or a URL, with a look ahead.
class ByteStream {
 public:
  // Both arguments must outlive this.
  ByteStream(const Input& input, Watchdog& watchdog);

  // Gives what has come, or waits for it. Returns 0 at the end. A download that is cut, or a file
  // that has shrunk, is a Damage.
  std::size_t read(std::span<char> room);
  void seek(std::int64_t position);

  // What is held and not yet skipped, valid until the next call. It has fewer than `count` bytes
  // only at the end. It ends in a Failure 2 GiB behind the start, or the last `mark`.
  std::string_view peek(std::size_t count);
  void skip(std::size_t count) { skipped_ += count; }
  // From here on, what is skipped is kept until the next mark.
  void mark() {
    held.erase(0, std::exchange(skipped_, 0));
    is_marked_ = true;
  }
  void back_to_mark() { skipped_ = 0; }
  std::string_view whole();
  // Where `peek` begins. It can go elsewhere if the stream can seek.
  [[nodiscard]] std::int64_t place() const {
    return position_ - std::ssize(held) + std::int64_t(skipped_);
  }
  void go_to(std::int64_t position);

  // Holds all of a pipe or a URL, of which nothing may have been skipped. Returns the size.
  std::int64_t make_seekable();
  // After that. It gives fewer bytes only at the end.
  std::size_t read_at(std::int64_t position, std::span<char> room);

  [[nodiscard]] std::int64_t position() const { return position_; }
  [[nodiscard]] std::optional<std::int64_t> size() const { return size_; }
  [[nodiscard]] bool can_seek() const;
  // Where redirections have led.
  [[nodiscard]] std::string url() const;

  std::string held;  // Read ahead.

 private:
  std::size_t read_file(std::span<char> room);
  std::size_t read_url(std::span<char> room);

  const Input& input_;
  Watchdog& watchdog_;
  std::unique_ptr<AVIOContext, int (*)(AVIOContext*)> connection_{nullptr, avio_close};
  std::optional<std::int64_t> size_;
  std::int64_t position_ = 0;
  std::size_t skipped_ = 0;
  bool is_marked_ = false;
  bool holds_all_ = false;
};

}  // namespace cudagray
