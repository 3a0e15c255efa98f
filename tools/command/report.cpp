#include "command/report.hpp"

#include <glib.h>

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace cudagray {

constexpr std::chrono::milliseconds kRedrawInterval(250);

void say(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return g_ascii_iscntrl(letter); }, '?');
  std::cerr << text_of(g_get_prgname(), ": ", text, "\n");
}

Progress::Progress(bool quiet) : on_terminal_(!quiet && isatty(STDERR_FILENO)) {}

void Progress::count(const Frame& frame, const Reader& reader) {
  ++frames_;
  shape_ = frame.plane.shape;
  if (on_terminal_ && Clock::now() - last_drawn_ >= kRedrawInterval) {
    const std::optional<double> share = reader.source().share_done();
    std::cerr << text_of("\r", amount(), share ? text_of(" (", int(*share * 100), "%)") : "", ", ",
                         rate(), "\33[K");
    last_drawn_ = Clock::now();
    drawn_ = true;
  }
}

void Progress::erase() {
  if (std::exchange(drawn_, false)) {
    std::cerr << "\r\33[K";
  }
}

std::string Progress::amount() const {
  return text_of(frames_, frames_ == 1 ? " frame of " : " frames of ", shape_.width, "x",
                 shape_.height);
}

std::string Progress::rate() const {
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  return text_of(std::fixed, std::setprecision(1), double(frames_) / seconds, " frames/s");
}

}  // namespace cudagray
