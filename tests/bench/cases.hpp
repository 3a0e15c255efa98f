// What the benchmark times. Cases keep references to the rings that they are given.
#pragma once

#include "bench/frames.hpp"
#include "caps/formats.hpp"

inline bool is_rgb(const cudagray::Format& format) {
  return format.model == cudagray::ColorModel::kRgb;
}

// Formats that agree in these three run the same code, so the table's first stands for them all.
inline std::vector<const cudagray::Format*> one_format_of_each_kind() {
  std::vector<const cudagray::Format*> kinds;
  for (const cudagray::Format& format : cudagray::kFormats) {
    if (std::ranges::none_of(kinds, [&](const cudagray::Format* kind) {
          return is_rgb(*kind) == is_rgb(format) && kind->pixel_size == format.pixel_size &&
                 kind->depth == format.depth;
        })) {
      kinds.push_back(&format);
    }
  }
  return kinds;
}

// These need CUDA.
void measure_kernels(Size size, Column& column);
void add_launch_cases(Size size, Cases& cases);
void add_pcie_cases(Size size, Ring& pinned, Cases& cases);
void add_textbook_case(Size size, Ring& pageable, Cases& cases);
std::size_t free_device_memory();

void add_device_frame_cases(Size size, Ring& pinned, Cases& cases);
void add_pinned_cases(Size size, Ring& pinned, Cases& cases);
void add_pageable_cases(Size size, Ring& pageable, Cases& cases);
void add_cpu_cases(Size size, Ring& pageable, Cases& cases);
void add_format_cases(const char* format, Size size, Ring& pageable, Cases& cases);
void add_nv12_cases(Size size, bool with_gpu, Ring& pageable, Cases& cases);

void add_pipelines_case(Size size, Ring& pinned, Cases& cases);
void add_cpu_peers(Size size, Ring& pageable, Cases& cases);
