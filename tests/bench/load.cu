#include <cstdint>

#include "load.hpp"

static __device__ std::uint64_t nanoseconds() {
  std::uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

static __global__ void occupy() {
  for (const std::uint64_t end = nanoseconds() + 250'000; nanoseconds() < end;) {
  }
}

void launch_batch(int multiprocessors, int threads_of_each) {
  constexpr int kThreads = 256;
  for (int kernel = 0; kernel < 20; ++kernel) {
    occupy<<<4 * multiprocessors * threads_of_each / kThreads, kThreads>>>();
  }
}
