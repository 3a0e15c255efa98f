// Prints every figure, then the speed targets. A miss is no failure: the targets are an H100's.
#include <algorithm>
#include <array>
#include <cmath>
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
  const char* added_to_denominator = nullptr;
};

constexpr Target kTargets[] = {
    {"kernel, RGB", "device copy, RGB", true, 1.05},
    {"NPP, RGB", "kernel, RGB", false, 1.25},
    {"kernel, RGB, width - 1", "kernel, RGB", true, 1.15},
    {"kernel, RGBx", "device copy, RGBx", true, 1.05},
    // The driver's copy is slow at some sizes, so RGBx is also held to RGB's copy, byte for byte.
    {"kernel, RGBx", "device copy, RGB", true, 1.05 * 5 / 4},
    {"kernel, RGBx, width - 1", "kernel, RGBx", true, 1.15},
    {"element, device to device", "kernel and sync", true, 1.5},
    {"element, device to device", "NPP and sync", true, 1, "identity"},
    {"element, device to host", "pinned download", true, 1.25},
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
  const auto time_of = [&](const char* name) {
    const auto row = std::find_if(column.begin(), column.end(),
                                  [&](const auto& entry) { return entry.first == name; });
    return row != column.end() ? row->second : NAN;
  };
  std::puts("\n| ratio of times at 4K | target | measured |\n|---|---|---|");
  for (const Target& target : kTargets) {
    std::string label = target.denominator;
    double denominator = time_of(target.denominator);
    if (const char* added = target.added_to_denominator) {
      label = std::string("(") + target.denominator + " + " + added + ")";
      denominator += time_of(added);
    }
    std::printf("| %s / %s | at %s %g | ", target.numerator, label.c_str(),
                target.at_most ? "most" : "least", target.limit);
    const double ratio = time_of(target.numerator) / denominator;
    if (std::isnan(ratio)) {
      std::puts("not measured |");
      continue;
    }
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
