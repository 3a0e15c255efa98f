#include "command/report.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "reader/caps.hpp"
#include "reader/owners.hpp"
#include "util/format_error.hpp"

namespace cudagray {

constexpr gint64 kRedrawInterval = G_USEC_PER_SEC / 4;

void say(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return g_ascii_iscntrl(letter); }, '?');
  std::cerr << text_of(g_get_prgname(), ": ", text, "\n");
}

Progress::Progress(bool quiet) : on_terminal_(!quiet && isatty(STDERR_FILENO)) {}

void Progress::count(GstSample* frame, const Reader& reader) {
  if (frames_++ == 0) {
    info_ = info_of(frame);
  }
  if (on_terminal_ && g_get_monotonic_time() - last_drawn_ >= kRedrawInterval) {
    const std::optional<double> share = reader.share_done();
    std::cerr << text_of("\r", amount(), share ? text_of(" (", int(*share * 100), "%)") : "", ", ",
                         rate(), "\33[K");
    last_drawn_ = g_get_monotonic_time();
    drawn_ = true;
  }
}

void Progress::erase() {
  if (std::exchange(drawn_, false)) {
    std::cerr << "\r\33[K";
  }
}

std::string Progress::amount() const {
  return text_of(frames_, frames_ == 1 ? " frame of " : " frames of ", info_.width, "x",
                 info_.height);
}

std::string Progress::rate() const {
  const double seconds = double(g_get_monotonic_time() - start_) / G_USEC_PER_SEC;
  return text_of(std::fixed, std::setprecision(1), double(frames_) / seconds, " frames/s");
}

}  // namespace cudagray
