// A live 1080p60 stream, while other work keeps the GPU busy.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "bench/camera.hpp"
#include "bench/cases.hpp"
#include "bench/launch.hpp"
#include "bench/load.hpp"
#include "bench/report.hpp"
#include "cuda/resources.hpp"

using namespace cudagray;

namespace {

constexpr Size kSize = {1920, 1080};
constexpr int kRate = 60;
constexpr int kFrames = 180;

// It sleeps through each batch, so that the process's CPU time is the stream's.
void keep_gpu_busy(const std::stop_token& stop) {
  const ContextScope scope({0});
  cudaDeviceProp device{};
  CHECK(cudaGetDeviceProperties(&device, 0));
  const Event done = make_event({0}, cudaEventDisableTiming | cudaEventBlockingSync);
  while (!stop.stop_requested()) {
    launch_batch(device.multiProcessorCount, device.maxThreadsPerMultiProcessor);
    CHECK(cudaGetLastError());
    record(done, nullptr);
    CHECK(cudaEventSynchronize(done.get()));
  }
}

class LoadingProcess {
 public:
  LoadingProcess() {
    const char* arguments[] = {"/proc/self/exe", "load", nullptr};
    const auto ends_with_us = [](gpointer) { prctl(PR_SET_PDEATHSIG, SIGKILL); };
    int output = -1;
    char has_begun = 0;
    if (!g_spawn_async_with_pipes(nullptr, const_cast<char**>(arguments), nullptr,
                                  G_SPAWN_DO_NOT_REAP_CHILD, ends_with_us, nullptr, &id_, nullptr,
                                  &output, nullptr, nullptr) ||
        read(output, &has_begun, 1) != 1) {
      throw std::runtime_error("cannot start a second process on the GPU");
    }
    close(output);
  }
  ~LoadingProcess() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

 private:
  GPid id_ = 0;
};

enum Load { kIdle, kDefaultStream, kOtherProcess };

struct LiveStream {
  const char* name;
  Setup setup;
  Ring& frames;
  bool has_targets = true;
  double idle_cores = 0;
};

void print_row(Load load, LiveStream& stream) {
  Cameras cameras;
  cameras.emplace_back(stream.setup, kSize, stream.frames);
  const Footage footage = film(cameras, 1, kRate, kFrames);
  if (load == kIdle) {
    stream.idle_cores = footage.cores;
  }
  const bool is_timed = load == kDefaultStream && stream.has_targets;
  std::printf("| %s | %s | %d%s | %.0f%s | %.0f%s | %.1f%s |\n",
              std::array{"None", "On the default stream", "In another process"}[load], stream.name,
              footage.dropped, verdict(footage.dropped == 0 || !stream.has_targets), footage.median,
              verdict(!is_timed || footage.median <= 1000), footage.slow,
              verdict(!is_timed || footage.slow <= 2000), 100 * footage.cores,
              verdict(load != kOtherProcess || footage.cores <= stream.idle_cores + 0.05));
}

}  // namespace

void load_gpu_for_ever() {
  bench_stream();
  std::puts("busy");
  std::fflush(stdout);
  keep_gpu_busy({});
}

void report_inference() {
  Ring pageable(kSize);
  Ring pinned(kSize, make_harness({kOnGpu}, kSize));
  Ring device(kSize, make_harness({kOnGpu, kDevice}, kSize));
  LiveStream streams[] = {
      {"pinned to host", {kByDefault}, pinned},
      {"pinned to device", {kByDefault, kHost, kDevice}, pinned},
      {"pageable to device", {kByDefault, kHost, kDevice}, pageable},
      {"device to device", {kByDefault, kDevice, kDevice}, device},
      {"pinned to device, cudargbtogray", {"cudargbtogray", kHost, kDevice}, pinned, false}};
  const auto print_rows = [&](Load load) {
    for (LiveStream& stream : streams) {
      print_row(load, stream);
    }
  };
  std::printf(
      "\n| load | stream | dropped of %d | median µs | 99th percentile µs | %% of a core |\n"
      "|---|---|---:|---:|---:|---:|\n",
      kFrames);
  print_rows(kIdle);
  {
    const std::jthread model(keep_gpu_busy);
    print_rows(kDefaultStream);
  }
  const LoadingProcess model;
  print_rows(kOtherProcess);
}
