// Prints figures and their targets. Usage: bench [PART]
// The parts are library, scaling, geometry, routes, inference and cameras.
#include <optional>

#include "bench/cases.hpp"
#include "bench/report.hpp"
#include "support/gpu_probe.hpp"

namespace {

#ifdef HAVE_CUDA
// The mean of several, because the driver takes memory in large steps.
Column measure_device_memory(Size size, Ring& pinned) {
  constexpr int kElements = 8;
  const std::size_t before = free_device_memory();
  std::vector<Harness> elements;
  while (elements.size() < kElements) {
    convert(elements.emplace_back(make_harness({kOnGpu}, size)), pinned.next());
  }
  return {{"one frame in and out", double(size.bytes(4)) / 1e6},
          {"one element", double(before - free_device_memory()) / 1e6 / kElements}};
}

void add_gpu_cases(Size size, Ring& pinned, Ring& pageable, Cases& cases) {
  add_launch_cases(size, cases);
  if (HAVE_CUDA_MEMORY) {
    add_device_frame_cases(size, pinned, cases);
  }
  add_pcie_cases(size, pinned, cases);
  add_pinned_cases(size, pinned, cases);
  if (size.height == 1080) {
    add_pipelines_case(size, pinned, cases);
  }
  add_textbook_case(size, pageable, cases);
  add_pageable_cases(size, pageable, cases);
}
#endif

void measure(Size size, bool with_gpu, Column& times, [[maybe_unused]] Column& memory) {
  // By the bytes of a pixel. The third has room for four as well, and the last is for six or eight.
  std::array rings = {Ring(size, 1), Ring(size, 2), Ring(size, 3), Ring(size, 7)};
  Ring& pageable = rings[2];
  std::optional<Ring> pinned;
  Cases cases;
#ifdef HAVE_CUDA
  if (with_gpu) {
    measure_kernels(size, times);
    pinned.emplace(size, make_harness({kOnGpu}, size));
    memory = measure_device_memory(size, *pinned);
    add_gpu_cases(size, *pinned, pageable, cases);
  }
#endif
  add_cpu_cases(size, pageable, cases);
  add_cpu_peers(size, pageable, cases);
  add_nv12_cases(size, with_gpu, rings[0], cases);
  for (const Kind kind : kKinds) {
    const int bytes = kind.bytes_read();
    add_format_cases(kind, size, with_gpu, rings[bytes > 4 ? 3 : std::min(bytes, 3) - 1], cases);
  }
  time_in_turns(cases, times);
}

void report_conversion(bool with_gpu) {
  Table times;
  Table memory;
  for (const Size size : kSizes) {
    measure(size, with_gpu, times.emplace_back(size, Column()).second,
            memory.emplace_back(size, Column()).second);
  }
  print_figures("microseconds a frame: wall (CPU)", times);
  if (with_gpu) {
    print_figures("device memory in MB", memory);
  }
  print_targets(times, memory);
}

void report_scaling(bool with_gpu) {
  std::array rings = {Ring(k4KFrame, 1), Ring(k4KFrame, 2), Ring(k4KFrame, 3)};
  Table times;
  for (const Size to : kScaledSizes) {
    times.emplace_back(to, Column());
#ifdef HAVE_CUDA
    for (const Kind kind : kScaledKinds) {
      if (with_gpu) {
        measure_scaling_kernels(kind, k4KFrame, to, times.back().second);
      }
    }
#endif
  }
  for (auto& [to, column] : times) {
    Cases cases;
    for (const Kind kind : kScaledKinds) {
      add_scaling_cases(kind, k4KFrame, to, with_gpu, rings.at(kind.bytes_read() - 1), cases);
    }
    time_in_turns(cases, column);
  }
  print_figures("microseconds to scale 3840x2160: wall (CPU)", times);
  print_scaling_targets(times);
}

}  // namespace

int main(int argc, char** argv) try {
  gst_init(&argc, &argv);
  const bool with_gpu = has_gpu();
  const std::string part = argc > 1 ? argv[1] : "";
  if (part.empty()) {
    report_conversion(with_gpu);
  } else if (part == "scaling") {
    report_scaling(with_gpu);
  } else if (part == "geometry") {
    report_geometry(with_gpu);
  } else if (part == "library") {
    report_library(with_gpu);
  } else if (part == "cameras") {
    report_cameras(with_gpu);
  } else if (part != "routes" && part != "inference" && part != "load") {
    throw std::runtime_error("there is no benchmark of " + part);
  } else if (!with_gpu || !HAVE_CUDA_MEMORY) {
    return status_without_gpu();
  } else {
#ifdef HAVE_CUDA
    part == "routes" ? report_routes() : part == "load" ? load_gpu_for_ever() : report_inference();
#endif
  }
  return with_gpu ? 0 : status_without_gpu();
} catch (const std::exception& error) {
  g_printerr("%s\n", error.what());
  return 1;
}
