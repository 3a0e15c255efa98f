#include "bench/report.hpp"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <span>

#include "core/text.hpp"

namespace {

// A bit for each of kSizes.
enum Sizes { kVga = 1, k1080p = 2, k4K = 4, k8K = 8, kAll = 15 };
enum Bound { kAtMost, kAtLeast };

struct Target {
  const char* numerator;
  const char* denominator;
  Bound bound;
  float limit;
  int sizes = k4K;
  const char* added_to_denominator = nullptr;
  double Figure::*time = &Figure::value;
};

constexpr Target kTargets[] = {
    {"element, pinned", "pinned upload", kAtMost, 1.22, k4K | k8K},
    {"element, pinned", "pinned upload", kAtMost, 1.35, k1080p},
    {"element, pinned", "NPP round trip, pinned", kAtMost, 1, kVga | k4K | k8K},
    {"pinned upload, queued", "32 pipelines, pinned", kAtLeast, 0.85, k1080p},
    {"RGB, videoconvert", "element, pinned", kAtLeast, 25},
    {"textbook round trip", "element, pageable", kAtLeast, 2},
    {"videoconvert, 16 threads", "element, pageable", kAtLeast, 1},
    {"RGB, backend=cpu, 1 thread", "libyuv", kAtMost, 1, k1080p | k4K},
    {"RGBx, backend=cpu, 1 thread", "libyuv, RGBx", kAtMost, 1, k1080p | k4K},
    {"backend=cpu, 16 threads", "OpenCV, 16 threads", kAtMost, 1},
    {"backend=fastest, pageable", "OpenCV, 16 threads", kAtMost, 1},
    {"backend=fastest, pageable", "OpenCV, 16 threads", kAtMost, 0.5, k4K, nullptr,
     &Figure::cpu_time},
    {"backend=fastest, pageable to device", "element, pageable to device", kAtMost, 0.8},
    {"element, pinned, width - 5", "element, pinned", kAtMost, 1.1, kAll},
    {"element, pageable, width - 5", "element, pageable", kAtMost, 1.1, kAll},
    {"RGB, backend=cpu, 1 thread, width - 5", "RGB, backend=cpu, 1 thread", kAtMost, 1.1, kAll},
    {"one element", "one frame in and out", kAtMost, 1.25, k1080p | k4K | k8K},
    {"element, device to device", "kernel and sync", kAtMost, 1.5},
    {"element, device to device", "NPP and sync", kAtMost, 1, k4K, "identity"},
    {"element, device to host", "pinned download", kAtMost, 1.25},
    {"kernel, RGB", "device copy, RGB", kAtMost, 1.05},
    {"NPP, RGB", "kernel, RGB", kAtLeast, 1.25},
    {"kernel, RGB, width - 1", "kernel, RGB", kAtMost, 1.15},
    {"kernel, RGBx", "device copy, RGBx", kAtMost, 1.05},
    // The driver's copy is slow at some sizes, so RGBx is also held to RGB's copy, byte for byte.
    {"kernel, RGBx", "device copy, RGB", kAtMost, 1.05 * 5 / 4},
    {"kernel, RGBx, width - 1", "kernel, RGBx", kAtMost, 1.15},
    {"kernel, NV12", "device copy, NV12", kAtMost, 1.1},
    {"NV12, videoconvert", "NV12, backend=cpu, 1 thread", kAtLeast, 5},
    {"kernel, GRAY16_LE", "device copy, GRAY16_LE", kAtMost, 1.1},
    {"kernel, I420_10LE", "device copy, I420_10LE", kAtMost, 1.1},
    {"kernel, P010_10LE to GRAY16_LE", "device copy, P010_10LE to GRAY16_LE", kAtMost, 1.1},
    {"kernel, GBR", "device copy, GBR", kAtMost, 1.1},
    {"kernel, GBR_10LE", "device copy, GBR_10LE", kAtMost, 1.1},
    {"NPP, rggb", "kernel, rggb", kAtLeast, 4},
    {"kernel, rggb", "device copy, rggb", kAtMost, 1.3},
    {"I420_10LE, videoconvert", "I420_10LE, backend=cpu, 1 thread", kAtLeast, 10},
    {"GRAY16_LE, videoconvert", "GRAY16_LE, backend=cpu, 1 thread", kAtLeast, 10},
    {"I420_10LE, backend=cpu, 1 thread", "GRAY16_LE, OpenCV, 1 thread", kAtMost, 1},
    {"GRAY16_LE, backend=cpu, 1 thread", "GRAY16_LE, OpenCV, 1 thread", kAtMost, 1},
    {"rggb, OpenCV, 1 thread", "rggb, backend=cpu, 1 thread", kAtLeast, 1.5},
    {"rggb, pinned", "NV12, pinned", kAtMost, 1.1},
    {"I420_10LE, pinned", "YUY2, pinned", kAtMost, 1.1},
    {"GRAY16_LE, pinned", "YUY2, pinned", kAtMost, 1.1},
    {"rggb12le, pinned", "YUY2, pinned", kAtMost, 1.1},
    {"GBR, pinned", "element, pinned", kAtMost, 1.1},
};

constexpr Target kLibraryTargets[] = {
    {"convert", "cv::cvtColor", kAtMost, 1, kAll},
    {"convert, after a pause", "cv::cvtColor, after a pause", kAtMost, 1, kAll},
    {"convert on the device, and sync", "NPP and sync", kAtMost, 1, kAll},
};

// A bit for each of kScaledSizes.
enum ScaledSizes { kWhole = 7, kTo540 = 4, kTo1440 = 8, kSmall = 48, kUneven = 248, kAny = 255 };

constexpr Target kScalingTargets[] = {
    {"RGB, kernel", "RGB, reading alone", kAtMost, 1.25, kWhole},
    {"NV12, kernel", "NV12, reading alone", kAtMost, 1.35, kWhole},
    {"RGB, NPP", "RGB, kernel", kAtLeast, 2, kSmall},
    {"NV12, NPP", "NV12, kernel", kAtLeast, 2, kSmall},
    {"RGB, NPP", "RGB, kernel", kAtLeast, 1.3, kTo1440},
    {"NV12, NPP", "NV12, kernel", kAtLeast, 1.3, kTo1440},
    {"RGB, pinned", "RGB, upload alone", kAtMost, 1.08, kTo540},
    {"NV12, pinned", "NV12, upload alone", kAtMost, 1.2, kTo540},
    {"RGB, 1 thread", "RGB, 1 thread, unscaled", kAtMost, 1.1, kWhole},
    {"NV12, 1 thread", "NV12, 1 thread, unscaled", kAtMost, 1.1, kWhole},
    {"RGB, 1 thread", "RGB, 1 thread, unscaled", kAtMost, 2, kUneven},
    {"NV12, 1 thread", "NV12, 1 thread, unscaled", kAtMost, 2, kUneven},
    {"RGB, kernel", "RGB, halving", kAtMost, 1.6, kTo1440},
    {"NV12, kernel", "NV12, halving", kAtMost, 2.2, kTo1440},
    {"RGB, NPP, bilinear", "RGB, kernel, bilinear", kAtLeast, 1.5, kAny},
    {"RGB, OpenCV, 1 thread", "RGB, 1 thread", kAtLeast, 3, kSmall},
    {"NV12, OpenCV, 1 thread", "NV12, 1 thread", kAtLeast, 3, kSmall},
};

Figure find(const Column& column, const std::string& name) {
  const auto found = std::find_if(column.begin(), column.end(),
                                  [&](const Figure& figure) { return figure.name == name; });
  return found != column.end() ? *found : Figure{name, NAN};
}

void print_number(const char* format, double number) {
  if (!std::isnan(number)) {
    std::printf(format, number < 100 ? 1 : 0, number);
  }
}

void print_ratio(const Target& target, const Column& column) {
  double denominator = find(column, target.denominator).*target.time;
  if (target.added_to_denominator != nullptr) {
    denominator += find(column, target.added_to_denominator).*target.time;
  }
  const double ratio = find(column, target.numerator).*target.time / denominator;
  if (std::isnan(ratio)) {
    std::printf(" not measured");
  } else {
    const bool met = target.bound == kAtMost ? ratio <= target.limit : ratio >= target.limit;
    std::printf(" %.2f%s", ratio, verdict(met));
  }
}

void print_ratios(std::span<const Target> targets, const Table& table) {
  print_heading("ratio | target", "|---|---|", table);
  for (const Target& target : targets) {
    const char* added = target.added_to_denominator;
    const std::string label =
        added ? std::string("(") + target.denominator + " + " + added + ")" : target.denominator;
    std::printf("| %s / %s%s | at %s %g |", target.numerator, label.c_str(),
                target.time == &Figure::cpu_time ? ", in CPU time" : "",
                target.bound == kAtMost ? "most" : "least", target.limit);
    for (std::size_t size = 0; size < table.size(); ++size) {
      if ((target.sizes >> size & 1) != 0) {
        print_ratio(target, table[size].second);
      }
      std::printf(" |");
    }
    std::puts("");
  }
}

}  // namespace

void print_heading(const char* title, std::string rule, const Table& table) {
  std::printf("\n| %s |", title);
  for (const auto& [size, column] : table) {
    std::printf(" %dx%d |", size.width, size.height);
    rule += "---:|";
  }
  std::printf("\n%s\n", rule.c_str());
}

void print_figures(const char* title, const Table& table) {
  print_heading(title, "|---|", table);
  const auto length = [](const auto& entry) { return entry.second.size(); };
  for (const Figure& row : std::ranges::max_element(table, {}, length)->second) {
    std::printf("| %s |", row.name.c_str());
    for (const auto& [size, column] : table) {
      const Figure figure = find(column, row.name);
      print_number(" %.*f", figure.value);
      print_number(" (%.*f)", figure.cpu_time);
      std::printf(" |");
    }
    std::puts("");
  }
}

void print_targets(const Table& times, const Table& memory) {
  Table both = times;
  for (std::size_t size = 0; size < both.size(); ++size) {
    std::ranges::copy(memory[size].second, std::back_inserter(both[size].second));
  }
  print_ratios(kTargets, both);
}

void print_scaling_targets(const Table& times) { print_ratios(kScalingTargets, times); }

void print_geometry_targets(const Table& times) {
  std::vector<Target> targets = {
      {"NV12, quarter turn, kernel", "NV12, device copy", kAtMost, 1.6, 2}};
  std::deque<std::string> names;
  const auto name = [&](const auto&... parts) {
    return names.emplace_back(cudagray::text_of(parts...)).c_str();
  };
  for (const char* where : {", kernel", ", 1 thread"}) {
    for (const char* kind : {"RGB, ", "NV12, "}) {
      for (const char* job : {"crop", "borders", "mirror", "float32", "float16"}) {
        targets.push_back({name(kind, job, where), name(kind, "plain", where), kAtMost, 1.15, 1});
      }
    }
  }
  print_ratios(targets, times);
}

void print_library_targets(const Table& times) { print_ratios(kLibraryTargets, times); }
