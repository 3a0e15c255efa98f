#include "command/report.hpp"

#include <glib.h>

#include <algorithm>
#include <cmath>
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

void Progress::show(const std::function<std::string()>& line) {
  if (on_terminal_ && Clock::now() - last_drawn_ >= kRedrawInterval) {
    std::cerr << text_of("\r", line(), "\33[K");
    last_drawn_ = Clock::now();
    drawn_ = true;
  }
}

void Progress::erase() {
  if (std::exchange(drawn_, false)) {
    std::cerr << "\r\33[K";
  }
}

std::string Progress::share(std::optional<double> done) const {
  if (!done || *done <= 0) {
    return done ? " (0%)" : "";
  }
  const double part = std::min(*done, 1.0);
  const double spent = std::chrono::duration<double>(Clock::now() - start_).count();
  const auto left = std::llround(std::min(spent * (1 - part) / part, 1e9));
  const auto two_digits = [](long long count) { return text_of(":", count % 60 / 10, count % 10); };
  return text_of(" (", int(part * 100), "%, ",
                 left < 3600 ? text_of(left / 60) : text_of(left / 3600, two_digits(left / 60)),
                 two_digits(left), " left)");
}

std::string Progress::rate(std::size_t count, const char* things) const {
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  return text_of(std::fixed, std::setprecision(1), double(count) / seconds, " ", things, "/s");
}

}  // namespace cudagray
