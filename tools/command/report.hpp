// What the command says on standard error.
#pragma once

#include "media/reader.hpp"

namespace cudagray {

// One line, whatever a file's name holds, after the name that the command was run by.
void say(std::string text);

class Progress {
 public:
  explicit Progress(bool quiet);

  // On a terminal, a few times a second.
  void show(const std::function<std::string()>& line);
  void erase();

  // As in " (40%, 1:05 left)", or empty without a share.
  [[nodiscard]] std::string share(std::optional<double> done) const;
  // As in "12.5 frames/s".
  [[nodiscard]] std::string rate(std::size_t count, const char* things) const;

 private:
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_ = start_;
};

}  // namespace cudagray
