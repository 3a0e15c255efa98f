#include "bench/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <ctime>
#include <random>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

struct Record {
  std::vector<double> samples;
  double cpu_time = 0;
};

void take_turn(const Case& test, std::chrono::milliseconds turn, Record& record) {
  std::this_thread::sleep_for(2ms);  // Lets the last case's threads stop spinning.
  const Clock::time_point warm = Clock::now() + 3ms;
  do {
    test.run();
  } while (Clock::now() < warm);

  const std::clock_t cpu_start = std::clock();
  const Clock::time_point end = Clock::now() + turn;
  while (Clock::now() < end) {
    std::this_thread::sleep_for(test.pause);
    const Clock::time_point start = Clock::now();
    test.run();
    record.samples.push_back(
        std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  record.cpu_time += double(std::clock() - cpu_start) * 1e6 / CLOCKS_PER_SEC;
}

}  // namespace

std::vector<std::uint8_t> random_bytes(std::size_t count) {
  std::vector<std::uint8_t> bytes(count);
  std::mt19937_64 random;
  for (std::size_t i = 0; i < count; i += 8) {
    const std::uint64_t bits = random();
    std::memcpy(&bytes[i], &bits, std::min<std::size_t>(8, count - i));
  }
  return bytes;
}

std::size_t rotation_length(std::size_t bytes) { return 400'000'000 / bytes + 1; }

double percentile(std::vector<double> samples, int percent) {
  std::sort(samples.begin(), samples.end());
  return samples.empty() ? NAN : samples[samples.size() * percent / 100];
}

void time_in_turns(const Cases& cases, Column& column, int rounds, std::chrono::milliseconds turn) {
  std::vector<Record> records(cases.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      take_turn(cases[i], turn, records[i]);
    }
  }
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto& [samples, cpu_time] = records[i];
    column.push_back({cases[i].name, median(samples) / cases[i].frames,
                      cpu_time / double(samples.size()) / cases[i].frames});
  }
}
