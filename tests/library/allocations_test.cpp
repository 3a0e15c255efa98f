// A Converter from the shared library allocates nothing, on its first frame or after a rest.
#include <atomic>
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
  const std::vector<unsigned char> rgb(1920UL * 1080 * 3);
  std::vector<unsigned char> gray(1920UL * 1080);
  const cudagray::InputView in("RGB", 1920, 1080, rgb.data(), 1920 * 3);
  for (const int width : {1920, 333}) {
    const cudagray::OutputView out("GRAY8", width, width * 9 / 16, gray.data(), width);
    allocations = 0;
    cudagray::Converter converter(in, out, {.n_threads = width == 1920 ? 0 : 12});
    const int to_build = allocations.exchange(0);
    converter.convert(in, out);
    std::this_thread::sleep_for(std::chrono::milliseconds(700));  // Longer than a helper idles.
    converter.convert(in, out);
    std::printf("%d allocations to build, and %d to convert\n", to_build, allocations.load());
    if (to_build == 0 || allocations != 0) {
      return 1;
    }
  }
}
