// The benchmark's method and its table of results.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

struct Size {
  int width;
  int height;

  std::size_t bytes(int pixel_size) const { return std::size_t(width) * height * pixel_size; }
};

// Times are microseconds a frame. The CPU time is the whole process's.
struct Figure {
  std::string name;
  double value;
  double cpu_time = NAN;
};

// The figures at one size, in the order measured.
using Column = std::vector<Figure>;

struct Case {
  std::string name;
  std::function<void()> run;
  double frames = 1;                  // That one run converts.
  std::chrono::milliseconds pause{};  // Before each run, and not timed.
};

using Cases = std::vector<Case>;

std::vector<std::uint8_t> random_bytes(std::size_t count);

// How many inputs of this size to rotate through, so that no cache holds the next one.
std::size_t rotation_length(std::size_t bytes);

double percentile(std::vector<double> samples, int percent);
inline double median(const std::vector<double>& samples) { return percentile(samples, 50); }

// Adds each case's median wall time and mean CPU time. The cases take short turns, so that a busy
// spell on the host or PCIe falls on all of them alike.
void time_in_turns(const Cases& cases, Column& column, int rounds = 12,
                   std::chrono::milliseconds turn = std::chrono::milliseconds(30));
