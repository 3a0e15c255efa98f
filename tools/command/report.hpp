// What the command says on standard error.
#pragma once

#include "reader/reader.hpp"

namespace cudagray {

// One line, whatever a file's name holds, after the name that the command was run by.
void say(std::string text);

class Progress {
 public:
  explicit Progress(bool quiet);

  void count(GstSample* frame, const Reader& reader);
  void erase();

  [[nodiscard]] std::int64_t frames() const { return frames_; }
  // As in "120 frames of 640x360".
  [[nodiscard]] std::string amount() const;
  [[nodiscard]] std::string rate() const;

 private:
  bool on_terminal_;
  bool drawn_ = false;
  gint64 start_ = g_get_monotonic_time();
  gint64 last_drawn_ = start_;
  std::int64_t frames_ = 0;
  GstVideoInfo info_{};
};

}  // namespace cudagray
