// Prints every figure, then the speed targets. A miss is no failure: the targets are an H100's.
#include <algorithm>
#include <array>
#include <cstdio>

#include "bench/measure.hpp"
#include "support/gpu_probe.hpp"

namespace {

constexpr std::array<Size, 4> kSizes = {{{640, 480}, {1920, 1080}, {3840, 2160}, {7680, 4320}}};
constexpr int kTargetColumn = 2;

struct Target {
  const char* numerator;
  const char* denominator;
  bool at_most;
  double limit;
};

constexpr Target kTargets[] = {
    {"kernel, RGB", "device copy, RGB", true, 1.05},
    {"NPP, RGB", "kernel, RGB", false, 1.25},
    {"kernel, RGB, width - 1", "kernel, RGB", true, 1.15},
    {"kernel, RGBx", "device copy, RGBx", true, 1.05},
    // The driver's copy is slow at some sizes, so RGBx is also held to RGB's copy, byte for byte.
    {"kernel, RGBx", "device copy, RGB", true, 1.05 * 5 / 4},
    {"kernel, RGBx, width - 1", "kernel, RGBx", true, 1.15},
    {"element, proposed pool", "pinned upload", true, 1.5},
    {"videoconvert", "element, proposed pool", false, 25},
};

void print_figures(const std::vector<Column>& columns) {
  std::printf("| %-26s |", "microseconds a frame");
  for (const Size size : kSizes) {
    std::printf(" %4dx%-4d |", size.width, size.height);
  }
  std::puts("\n|---|---:|---:|---:|---:|");
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    std::printf("| %-26s |", columns[0][row].first.c_str());
    for (const Column& column : columns) {
      std::printf(" %9.*f |", column[row].second < 100 ? 1 : 0, column[row].second);
    }
    std::puts("");
  }
}

void print_targets(const Column& column) {
  const auto find = [&](const char* name) {
    return std::find_if(column.begin(), column.end(),
                        [&](const auto& row) { return row.first == name; });
  };
  std::puts("\n| ratio of times at 4K | target | measured |\n|---|---|---|");
  for (const Target& target : kTargets) {
    std::printf("| %s / %s | at %s %g | ", target.numerator, target.denominator,
                target.at_most ? "most" : "least", target.limit);
    const auto numerator = find(target.numerator);
    const auto denominator = find(target.denominator);
    if (numerator == column.end() || denominator == column.end()) {
      std::puts("not measured |");
      continue;
    }
    const double ratio = numerator->second / denominator->second;
    const bool met = target.at_most ? ratio <= target.limit : ratio >= target.limit;
    std::printf("%.2f, %s |\n", ratio, met ? "met" : "MISSED");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  gst_init(&argc, &argv);
  const bool with_gpu = has_gpu();
  std::vector<Column> columns;
  for (const Size size : kSizes) {
    Column& column = columns.emplace_back();
#ifdef HAVE_CUDA
    if (with_gpu) {
      measure_kernels(size, column);
      measure_link(size, column);
    }
#endif
    measure_elements(size, with_gpu, column);
  }
  print_figures(columns);
  print_targets(columns[kTargetColumn]);
  return with_gpu ? 0 : status_without_gpu();
} catch (const std::exception& error) {
  g_printerr("%s\n", error.what());
  return 1;
}
