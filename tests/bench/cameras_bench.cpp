// How many live 1080p30 NV12 streams one process turns into 640x360 grey.
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <thread>

#include "bench/camera.hpp"
#include "bench/cases.hpp"
#include "bench/report.hpp"
#include "core/cores.hpp"

namespace {

constexpr Size kSize = {1920, 1080};
constexpr int kRate = 30;
constexpr int kFrames = 60;

// Touches each cache line once, in several places abreast, which keeps more of them in flight.
void read_frames(Ring& frames, int count) {
  constexpr std::size_t kAbreast = 8;
  const std::size_t part = kSize.bytes(1) / kAbreast;
  while (count-- > 0) {
    const volatile std::uint8_t* luma = frames.next_pixels();
    for (std::size_t offset = 0; offset < part; offset += 64) {
      for (std::size_t place = 0; place < kAbreast; ++place) {
        static_cast<void>(luma[place * part + offset]);
      }
    }
  }
}

Case reading_case(Ring& pageable) {
  constexpr int kFramesEach = 200;
  const unsigned cores = cudagray::usable_cores();
  const auto run = [=, &pageable] {
    std::vector<std::jthread> readers;
    while (readers.size() < cores) {
      readers.emplace_back(read_frames, std::ref(pageable), kFramesEach);
    }
  };
  return {"reading alone", run, double(cores) * kFramesEach};
}

// How many streams there could be if this were all of a frame's work.
double streams_at_the_rate_of(const Case& limit) {
  Column column;
  time_in_turns({limit}, column);
  return 1e6 / column[0].value / kRate;
}

// In megabytes: the host's, pinned or not, and the device's.
std::array<double, 2> memory_in_use([[maybe_unused]] bool with_gpu) {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::array<double, 2> used = {pages * double(getpagesize()) / 1e6};
#ifdef HAVE_CUDA
  used[1] = with_gpu ? -double(free_device_memory()) / 1e6 : 0;
#endif
  return used;
}

// Doubles the streams until a frame is dropped, and then halves the step.
void print_row(const char* name, const char* elements, Ring& frames, double limit, bool with_gpu) {
  const Setup setup{.description = elements, .input_format = "NV12", .scaled_to = {640, 360}};
  const std::array before = memory_in_use(with_gpu);
  Cameras cameras;
  Footage best{};
  int carried = 0;
  for (int too_many = int(1.05 * limit); too_many - carried > std::max(1, carried / 50);) {
    const int count =
        std::min(std::max(2 * carried, int(limit / 16) + 1), (carried + too_many) / 2);
    while (std::ssize(cameras) < count) {
      cameras.emplace_back(setup, kSize, frames);
    }
    const Footage footage = film(cameras, count, kRate, kFrames);
    g_printerr("%s: %d streams drop %d frames, on %.1f cores\n", name, count, footage.dropped,
               footage.cores);
    (footage.dropped == 0 ? carried : too_many) = count;
    best = footage.dropped == 0 ? footage : best;
  }
  const std::array after = memory_in_use(with_gpu);
  const auto each = [&](int kind) { return (after[kind] - before[kind]) / double(cameras.size()); };
  std::printf("| %s | %d | %.0f | %.2f%s | %.1f | %.1f | %.1f | %.1f |\n", name, carried, limit,
              carried / limit, verdict(carried >= 0.85 * limit || elements != kByDefault),
              best.slow / 1000, best.cores, each(0), each(1));
}

}  // namespace

void report_cameras(bool with_gpu) {
  rlimit files{};  // Each pipeline's bus takes two.
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  std::puts(
      "\n| 1080p30 NV12 to 640x360 | streams | limit | ratio | 99th percentile ms | cores "
      "| host MB each | device MB each |\n|---|---:|---:|---:|---:|---:|---:|---:|");
#ifdef HAVE_CUDA
  if (with_gpu) {
    const auto pinned =
        std::make_shared<Ring>(kSize, make_harness({kOnGpu, kHost, kHost, "NV12"}, kSize), 1);
    print_row("cudatogray, pinned", kByDefault, *pinned,
              streams_at_the_rate_of(upload_case("upload alone", kSize.bytes(1), pinned, 16)),
              true);
  }
#endif
  Ring pageable(kSize, 1);
  const double limit = streams_at_the_rate_of(reading_case(pageable));
  print_row("cudatogray, pageable", kByDefault, pageable, limit, with_gpu);
  print_row("videoconvertscale", "videoconvertscale add-borders=false", pageable, limit, with_gpu);
}
