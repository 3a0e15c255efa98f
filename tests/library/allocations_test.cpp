// A Converter from the shared library allocates nothing, on its first frame or after a rest, on
// threads that are scheduled otherwise than its builder, and beside other converters.
#include <sys/resource.h>

#include <atomic>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <cudagray/cudagray.hpp>
#include <thread>
#include <vector>

static std::atomic<int> allocations = 0;

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

int main() {
  constexpr int kCallers = 4;
  const std::vector<unsigned char> rgb(1920UL * 1080 * 3);
  const cudagray::InputView in("RGB", 1920, 1080, rgb.data(), 1920 * 3);
  std::barrier together(kCallers + 1);
  std::vector<std::jthread> callers;
  while (callers.size() < kCallers) {
    const int index = int(callers.size());
    const int width = index % 2 == 0 ? 1920 : 333;
    std::vector<unsigned char> gray(1920UL * 1080);
    const cudagray::OutputView out("GRAY8", width, width * 9 / 16, gray.data(), width);
    callers.emplace_back([&, index, out, gray = std::move(gray),
                          converter =
                              cudagray::Converter(in, out, {.n_threads = 2 * index})]() mutable {
      setpriority(PRIO_PROCESS, 0, 16 + index);
      together.arrive_and_wait();
      together.arrive_and_wait();
      converter.convert(in, out);
      std::this_thread::sleep_for(std::chrono::milliseconds(700));  // Longer than a helper idles.
      converter.convert(in, out);
    });
  }
  together.arrive_and_wait();
  const int to_build = allocations.exchange(0);
  together.arrive_and_wait();
  callers.clear();
  std::printf("%d allocations to build, and %d to convert\n", to_build, allocations.load());
  return to_build > 0 && allocations == 0 ? 0 : 1;
}
