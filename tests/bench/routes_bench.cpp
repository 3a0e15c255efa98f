// `backend=fastest` beside `cuda` and `cpu`, for every pair of memories.
#include <algorithm>
#include <cstdio>
#include <span>

#include "bench/cases.hpp"
#include "bench/report.hpp"

namespace {

constexpr double kTarget = 1.15;
constexpr std::array kMemories = {"pageable", "pinned", "device"};
enum Memory { kInPageable, kInPinned, kOnDevice };

// Adds the times, and the greatest ratio so far of each pair.
void measure(Kind kind, Size size, Column& times, std::array<double, 9>& worst) {
  const auto pooled = [&](const char* memory) {
    return Ring(size, make_harness({kOnGpu, memory, kHost, kind.input}, size), kind.bytes_read());
  };
  std::array rings = {Ring(size, kind.bytes_read()), pooled(kHost), pooled(kDevice)};
  for (const auto& [scale, scaled_to] : {std::pair{"", size},
                                         {" to a third", Size{size.width / 3, size.height / 3}},
                                         {" to 1024x576", Size{1024, 576}}}) {
    for (int pair = 0; pair < 9; ++pair) {
      const int from = pair / 3;
      const int to = pair % 3;
      const std::string name =
          kind.name() + scale + ", " + kMemories[from] + " to " + kMemories[to] + ", ";
      Cases cases;
      for (const std::string backend : {"fastest", "cuda", "cpu"}) {
        const Setup setup{.description = "cudatogray backend=" + backend,
                          .from = from == kOnDevice ? kDevice : kHost,
                          .to = to == kOnDevice ? kDevice : kHost,
                          .input_format = kind.input,
                          .pageable_output = to == kInPageable,
                          .scaled_to = scaled_to};
        if (backend != "cpu" || (from != kOnDevice && to != kOnDevice)) {
          cases.push_back(element_case(name + backend, setup, size, rings[from]));
        }
      }
      Column column;
      time_in_turns(cases, column, 5, std::chrono::milliseconds(10));
      const double best = std::min(column[1].value, column.back().value);
      worst[pair] = std::max(worst[pair], column[0].value / best);
      std::ranges::copy(column, std::back_inserter(times));
    }
  }
}

}  // namespace

void report_routes() {
  Table times;
  std::vector<std::array<double, 9>> worst;
  for (const Size size : std::span(kSizes).subspan(1)) {
    times.emplace_back(size, Column());
    worst.emplace_back();
    for (const Kind kind : {Kind{"RGB"}, Kind{"NV12"}, Kind{"rggb"}}) {
      measure(kind, size, times.back().second, worst.back());
    }
  }
  print_figures("microseconds a frame: wall (CPU)", times);
  print_heading("fastest / the better of cuda and cpu, at worst | target", "|---|---|", times);
  for (int pair = 0; pair < 9; ++pair) {
    std::printf("| %s to %s | at most %g |", kMemories[pair / 3], kMemories[pair % 3], kTarget);
    for (const auto& ratios : worst) {
      std::printf(" %.2f%s |", ratios[pair], verdict(ratios[pair] <= kTarget));
    }
    std::puts("");
  }
}
