#include "bench/measure.hpp"

#include <algorithm>
#include <chrono>
#include <random>

std::vector<std::uint8_t> random_bytes(std::size_t count) {
  std::vector<std::uint8_t> bytes(count);
  std::generate(bytes.begin(), bytes.end(),
                [random = std::minstd_rand()]() mutable { return random() >> 8; });
  return bytes;
}

std::size_t rotation_length(std::size_t bytes) { return 400'000'000 / bytes + 1; }

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

double time_on_host(const std::function<void(std::size_t)>& frame) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kWarmUp = 5;
  constexpr std::size_t kFewest = 21;
  std::size_t index = 0;
  for (; index < kWarmUp; ++index) {
    frame(index);
  }
  std::vector<double> samples;
  const auto end = Clock::now() + std::chrono::milliseconds(500);
  for (; samples.size() < kFewest || Clock::now() < end; ++index) {
    const auto start = Clock::now();
    frame(index);
    samples.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  return median(samples);
}
