// The benchmark's method and its table of results.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

struct Size {
  int width;
  int height;

  std::size_t bytes(int pixel_size) const { return std::size_t(width) * height * pixel_size; }
};

// Microseconds a frame at one size, by the name of the case, in the order measured.
using Column = std::vector<std::pair<std::string, double>>;

std::vector<std::uint8_t> random_bytes(std::size_t count);

// How many inputs of this size to rotate through, so that no cache holds the next one.
std::size_t rotation_length(std::size_t bytes);

double median(std::vector<double> samples);

// The median time of `frame(0)`, `frame(1)`, ... on the host's clock, after a warm-up.
double time_on_host(const std::function<void(std::size_t)>& frame);

void measure_kernels(Size size, Column& column);
void measure_link(Size size, Column& column);
void measure_elements(Size size, bool with_gpu, Column& column);
