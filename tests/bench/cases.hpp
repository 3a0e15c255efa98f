// What the benchmark times. Cases keep references to the rings that they are given.
#pragma once

#include "bench/frames.hpp"

// These need CUDA.
void measure_kernels(Size size, Column& column);
void add_launch_cases(Size size, Cases& cases);
void add_link_cases(Size size, Ring& pinned, Cases& cases);
void add_textbook_case(Size size, Ring& ordinary, Cases& cases);
std::size_t free_device_memory();

void add_device_frame_cases(Size size, Ring& pinned, Cases& cases);
void add_pinned_cases(Size size, Ring& pinned, Cases& cases);
void add_ordinary_cases(Size size, Ring& ordinary, Cases& cases);
void add_cpu_cases(Size size, Ring& ordinary, Cases& cases);
// The rings are for luma of one byte a pixel, and of two.
void add_yuv_cases(Size size, bool with_gpu, Ring& bytes, Ring& words, Cases& cases);

void add_pipelines_case(Size size, Ring& pinned, Cases& cases);
void add_cpu_peers(Size size, Ring& ordinary, Cases& cases);
