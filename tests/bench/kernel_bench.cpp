// The kernel on device frames, beside its limit and its peer.
#include "bench/cases.hpp"
#include "bench/launch.hpp"
#include "bench/reader.hpp"
#include "core/views.hpp"
#include "support/device_image.hpp"

using namespace cudagray;

namespace {

struct Slot {
  DeviceImage in;
  DeviceImage out;
};

std::vector<Slot> random_slots(PlaneShape in, PlaneShape out) {
  const std::vector<std::uint8_t> pixels = random_bytes(in.bytes());
  std::vector<Slot> slots;
  while (slots.size() < rotation_length(pixels.size())) {
    slots.push_back({DeviceImage(in), DeviceImage(out)});
    const OutputPlane plane = slots.back().in.output();
    CHECK(cudaMemcpy2D(plane.data, plane.stride, pixels.data(), in.row_bytes(), in.row_bytes(),
                       in.height, cudaMemcpyHostToDevice));
  }
  CHECK(cudaDeviceSynchronize());
  return slots;
}

// Replays the launches from a graph, which keeps the host's launch cost out of the figure.
double time_on_device(const std::vector<Slot>& slots, cudaStream_t stream, const Launch& launch) {
  constexpr int kRounds = 4;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  for (int round = 0; round < kRounds; ++round) {
    for (const Slot& slot : slots) {
      launch(slot.in.input(), slot.out.output());
    }
  }
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&replay, graph, 0));

  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  std::vector<double> samples(21);
  for (double& sample : samples) {
    float milliseconds = 0;
    CHECK(cudaEventRecord(start, stream));
    CHECK(cudaGraphLaunch(replay, stream));
    CHECK(cudaEventRecord(end, stream));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    sample = milliseconds * 1000.0 / kRounds / double(slots.size());
  }
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(end));
  CHECK(cudaGraphExecDestroy(replay));
  CHECK(cudaGraphDestroy(graph));
  return median(samples);
}

std::vector<Slot> slots_for(const ImageSpec& input, int bytes_written = 1) {
  return random_slots({input.width, input.height * input.format->planes, input.format->pixel_size},
                      {input.width, input.height, bytes_written});
}

// Launches and syncs from the host. Like the element's pool, it takes turns between two outputs.
std::function<void()> with_sync(const ImageSpec& input, cudaStream_t stream, const Launch& launch) {
  const auto slots = std::make_shared<std::vector<Slot>>(slots_for(input));
  return [=, i = std::size_t{0}]() mutable {
    ++i;
    launch((*slots)[i % slots->size()].in.input(), (*slots)[i % 2].out.output());
    CHECK(cudaStreamSynchronize(stream));
  };
}

}  // namespace

double time_copy(Size size, Kind kind) {
  cudaStream_t stream = bench_stream();
  const PlaneShape half{int(size.bytes(kind.bytes_read() + kind.bytes_written()) / 2), 1, 1};
  return time_on_device(random_slots(half, half), stream, [&](InputPlane in, OutputPlane out) {
    CHECK(cudaMemcpyAsync(out.data, in.data, half.width, cudaMemcpyDeviceToDevice, stream));
  });
}

double time_kernel(Kind kind, Size size, Size to, const Options& options) {
  const auto view = [](const char* format, Size sides) {
    return OutputView(format, sides.width, sides.height, static_cast<void*>(nullptr), 0);
  };
  const Conversion conversion =
      conversion_for(view(kind.input, size), view(kind.output, to), options);
  return time_on_device(random_slots(conversion.in.shape(), conversion.out.shape()), bench_stream(),
                        our_kernel_for(conversion, bench_stream()));
}

void measure_kernels(Size size, Column& column) {
  cudaStream_t stream = bench_stream();
  for (const Kind kind : kKinds) {
    const std::string name = kind.name();
    const auto measure = [&](const std::string& row, const ImageSpec& input, const Launch& launch) {
      column.push_back(
          {row, time_on_device(slots_for(input, kind.bytes_written()), stream, launch)});
    };
    const auto measure_ours = [&](const char* variant, const ImageSpec& input) {
      measure("kernel, " + name + variant, input,
              our_kernel_for({input, spec_of(kind.output, {input.width, input.height})}, stream));
    };
    ImageSpec input = spec_of(kind.input, size);
    column.push_back({"device copy, " + name, time_copy(size, kind)});
    measure_ours("", input);
    measure_ours(", width - 1", spec_of(kind.input, {size.width - 1, size.height}));
    const bool is_packed_rgb = name == "RGB" || name == "RGBx";
#ifdef HAVE_NPP
    if (is_packed_rgb || name == "rggb") {
      measure("NPP, " + name, input, npp(input, stream));
    }
#endif
    if (is_packed_rgb) {
      input.range = Range::kLimited;
      measure_ours(", limited range", input);
    }
  }
}

void measure_scaling_kernels(Kind kind, Size size, Size to, Column& column) {
  cudaStream_t stream = bench_stream();
  const ImageSpec input = spec_of(kind.input, size);
  const std::vector<Slot> slots = random_slots(input.shape(), {to.width, to.height, 1});
  const auto measure = [&](const char* row, const Launch& launch) {
    column.push_back({kind.name() + ", " + row, time_on_device(slots, stream, launch)});
  };
  measure("reading alone", [&](InputPlane in, OutputPlane out) {
    launch_reader(in.data, input.bytes(), out.data, stream);
  });
  measure("kernel", our_kernel_for({input, spec_of("GRAY8", to)}, stream));
  if (!kind.has_scaling_peers()) {
    return;
  }
  column.push_back(
      {kind.name() + ", halving", time_kernel(kind, size, {size.width / 2, size.height / 2})});
  column.push_back({kind.name() + ", kernel, bilinear",
                    time_kernel(kind, size, to, {.scale_method = ScaleMethod::kBilinear})});
#ifdef HAVE_NPP
  measure("NPP", npp_scaling(input, ScaleMethod::kArea, stream));
  measure("NPP, bilinear", npp_scaling(input, ScaleMethod::kBilinear, stream));
#endif
}

void add_launch_cases(Size size, Cases& cases) {
  cudaStream_t stream = bench_stream();
  const ImageSpec rgb = spec_of("RGB", size);
  cases.push_back({"kernel and sync", with_sync(rgb, stream, our_kernel(rgb, stream))});
#ifdef HAVE_NPP
  cases.push_back({"NPP and sync", with_sync(rgb, stream, npp(rgb, stream))});
#endif
}

void add_library_device_cases(Size size, Cases& cases) {
  cudaStream_t stream = bench_stream();
  const ImageSpec rgb = spec_of("RGB", size);
  const auto convert = [=](InputPlane in, OutputPlane out) {
    cudagray::convert({"RGB", size.width, size.height, in.data, in.stride, Location::kDevice},
                      {"GRAY8", size.width, size.height, out.data, out.stride, Location::kDevice},
                      {}, stream);
  };
  cases.push_back({"convert on the device, and sync", with_sync(rgb, stream, convert)});
  add_launch_cases(size, cases);
}
