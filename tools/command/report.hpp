// What the command says on standard error.
#pragma once

#include "media/reader.hpp"

namespace cudagray {

// One line, whatever a file's name holds, after the name that the command was run by.
void say(std::string text);

class Progress {
 public:
  explicit Progress(bool quiet);

  void count(const Frame& frame, const Reader& reader);
  void erase();

  [[nodiscard]] std::int64_t frames() const { return frames_; }
  // As in "120 frames of 640x360".
  [[nodiscard]] std::string amount() const;
  [[nodiscard]] std::string rate() const;

 private:
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_ = start_;
  std::int64_t frames_ = 0;
  PlaneShape shape_{};
};

}  // namespace cudagray
