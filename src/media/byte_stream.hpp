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

  // Gives what has come, or waits for it. Returns 0 at the end. A download that is cut is a Damage.
  std::size_t read(std::span<char> room);
  void seek(std::int64_t position);

  // Appends what comes next to `held`. Returns false at the end.
  bool read_more();
  // Returns false if the stream ends before it holds that many.
  bool hold(std::size_t count);

  [[nodiscard]] std::int64_t position() const { return position_; }
  [[nodiscard]] std::optional<std::int64_t> size() const { return size_; }
  [[nodiscard]] bool can_seek() const;
  // Where redirections have led.
  [[nodiscard]] std::string url() const;

  std::string held;  // Read, and not yet erased by the caller.

 private:
  std::size_t read_file(std::span<char> room);
  std::size_t read_url(std::span<char> room);

  const Input& input_;
  Watchdog& watchdog_;
  std::unique_ptr<AVIOContext, int (*)(AVIOContext*)> connection_{nullptr, avio_close};
  std::optional<std::int64_t> size_;
  std::int64_t position_ = 0;
};

}  // namespace cudagray
