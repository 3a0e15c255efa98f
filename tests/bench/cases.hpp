// What the benchmark times. Cases keep references to the rings that they are given.
#pragma once

#include "bench/frames.hpp"
#include "caps/formats.hpp"

// A conversion that has rows of its own.
struct Kind {
  const char* input;
  const char* output = "GRAY8";

  const cudagray::PixelFormat& format() const { return *cudagray::find_format(input); }
  int bytes_read() const { return format().pixel_size * format().planes; }
  int bytes_written() const { return cudagray::find_format(output)->pixel_size; }
  bool is_bayer() const { return format().model == cudagray::ColorModel::kBayer; }
  bool has_scaling_peers() const { return name() == "RGB" || name() == "NV12"; }
  bool is_to_gray8() const { return output == std::string("GRAY8"); }
  std::string name() const { return is_to_gray8() ? input : input + std::string(" to ") + output; }
};

// Other formats run the same code as one of these.
inline constexpr Kind kKinds[] = {{"RGB"},
                                  {"RGBx"},
                                  {"NV12"},
                                  {"YUY2"},
                                  {"P010_10LE"},
                                  {"I420_10LE"},
                                  {"GRAY16_LE"},
                                  {"GBR"},
                                  {"GBR_10LE"},
                                  {"RGBA64_LE"},
                                  {"rggb"},
                                  {"rggb12le"},
                                  {"P010_10LE", "GRAY16_LE"},
                                  {"NV12", "NV12"}};

inline constexpr Kind kScaledKinds[] = {{"RGB"}, {"NV12"}, {"rggb"}, {"P010_10LE"}};

// A library's call on the host. Like the element's pool, it takes turns between two outputs.
template <typename Convert>
Case call_case(const std::string& name, Size size, Ring& ring, const Convert& convert) {
  return {name, [=, &ring, gray = std::vector<std::uint8_t>(2 * size.bytes(1)), i = 0]() mutable {
            convert(ring.next_pixels(), &gray[(i ^= 1) * size.bytes(1)]);
          }};
}

// These need CUDA.
double time_kernel(Kind kind, Size size, Size to, const cudagray::Options& options = {});
// One contiguous copy whose reads and writes add up to the kernel's.
double time_copy(Size size, Kind kind);
void measure_scaling_kernels(Kind kind, Size size, Size to, Column& column);
Case upload_case(const std::string& name, std::size_t bytes, const std::shared_ptr<Ring>& pinned,
                 int queued = 1);
void measure_kernels(Size size, Column& column);
void add_launch_cases(Size size, Cases& cases);
void add_library_device_cases(Size size, Cases& cases);
void add_pcie_cases(Size size, Ring& pinned, Cases& cases);
void add_textbook_case(Size size, Ring& pageable, Cases& cases);
std::size_t free_device_memory();

// These print tables of their own. The first two need CUDAMemory.
void report_routes();
void report_inference();
void report_cameras(bool with_gpu);
void report_geometry(bool with_gpu);
void report_library(bool with_gpu);
// The second process of report_inference.
void load_gpu_for_ever();

Case element_case(const std::string& name, const Setup& setup, Size size, Ring& ring);
void add_device_frame_cases(Size size, Ring& pinned, Cases& cases);
void add_pinned_cases(Size size, Ring& pinned, Cases& cases);
void add_pageable_cases(Size size, Ring& pageable, Cases& cases);
void add_cpu_cases(Size size, Ring& pageable, Cases& cases);
void add_format_cases(Kind kind, Size size, bool with_gpu, Ring& pageable, Cases& cases);
void add_nv12_cases(Size size, bool with_gpu, Ring& pageable, Cases& cases);
void add_scaling_cases(Kind kind, Size size, Size to, bool with_gpu, Ring& pageable, Cases& cases);

void add_pipelines_case(Size size, Ring& pinned, Cases& cases);
void add_cpu_peers(Size size, Ring& pageable, Cases& cases);
void add_opencv_case(Kind kind, Size size, Ring& pageable, Cases& cases);
void add_opencv_scaling_case(Kind kind, Size size, Size to, Ring& pageable, Cases& cases);
