// The kernel and the link, each beside its limit.
#include <cstring>

#ifdef HAVE_NPP
#include <nppi_color_conversion.h>
#endif

#include "bench/measure.hpp"
#include "cuda/error.hpp"
#include "cuda/gray_kernel.hpp"
#include "cuda/resources.hpp"

using namespace cudagray;

#define CHECK(call) check(call, #call)

namespace {

using Launch = std::function<void(InputPlane, OutputPlane)>;

struct Slot {
  DeviceImage in;
  DeviceImage out;
};

std::vector<Slot> random_slots(FrameShape in, FrameShape out) {
  const std::vector<std::uint8_t> pixels = random_bytes(in.row_bytes() * in.height);
  std::vector<Slot> slots;
  while (slots.size() < rotation_length(pixels.size())) {
    slots.push_back({DeviceImage({0}, in), DeviceImage({0}, out)});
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
  std::vector<double> samples(101);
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

// One contiguous copy whose reads and writes add up to the kernel's.
double time_copy(Size size, int pixel_size, cudaStream_t stream) {
  const FrameShape half{int(size.bytes(pixel_size + 1) / 2), 1, 1};
  return time_on_device(random_slots(half, half), stream, [&](InputPlane in, OutputPlane out) {
    CHECK(cudaMemcpyAsync(out.data, in.data, half.width, cudaMemcpyDeviceToDevice, stream));
  });
}

// Launches and syncs from the host. Like the element's pool, it takes turns between two outputs.
double time_with_sync(FrameShape shape, cudaStream_t stream, const Launch& launch) {
  const std::vector<Slot> slots = random_slots(shape, shape.gray());
  return time_on_host([&](std::size_t i) {
    launch(slots[i % slots.size()].in.input(), slots[i % 2].out.output());
    CHECK(cudaStreamSynchronize(stream));
  });
}

double time_replayed(FrameShape shape, cudaStream_t stream, const Launch& launch) {
  return time_on_device(random_slots(shape, shape.gray()), stream, launch);
}

Launch our_kernel(FrameShape shape, cudaStream_t stream) {
  const Weights weights = weights_for(Method::kBt601, {shape.pixel_size, 0, 1, 2});
  return
      [=](InputPlane in, OutputPlane out) { launch_gray_kernel(in, out, shape, weights, stream); };
}

#ifdef HAVE_NPP
Launch npp(FrameShape shape, cudaStream_t stream) {
  cudaDeviceProp device{};
  CHECK(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context{};
  context.hStream = stream;
  context.nStreamFlags = cudaStreamNonBlocking;
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;

  const auto convert =
      shape.pixel_size == 3 ? nppiRGBToGray_8u_C3C1R_Ctx : nppiRGBToGray_8u_AC4C1R_Ctx;
  return [=](InputPlane in, OutputPlane out) {
    if (convert(in.data, int(in.stride), out.data, int(out.stride), {shape.width, shape.height},
                context) != NPP_SUCCESS) {
      throw std::runtime_error("NPP failed");
    }
  };
}
#endif

}  // namespace

void measure_kernels(Size size, Column& column) {
  CHECK(cudaSetDevice(0));
  const Stream owner = make_stream({0}, cudaStreamNonBlocking);
  cudaStream_t stream = owner.get();
  for (const auto& [format, pixel_size] : {std::pair<std::string, int>{"RGB", 3}, {"RGBx", 4}}) {
    const FrameShape shape{size.width, size.height, pixel_size};
    const FrameShape narrower{size.width - 1, size.height, pixel_size};
    column.emplace_back("device copy, " + format, time_copy(size, pixel_size, stream));
    column.emplace_back("kernel, " + format,
                        time_replayed(shape, stream, our_kernel(shape, stream)));
    column.emplace_back("kernel, " + format + ", width - 1",
                        time_replayed(narrower, stream, our_kernel(narrower, stream)));
#ifdef HAVE_NPP
    column.emplace_back("NPP, " + format, time_replayed(shape, stream, npp(shape, stream)));
#endif
  }
  const FrameShape rgb{size.width, size.height, 3};
  column.emplace_back("kernel and sync", time_with_sync(rgb, stream, our_kernel(rgb, stream)));
#ifdef HAVE_NPP
  column.emplace_back("NPP and sync", time_with_sync(rgb, stream, npp(rgb, stream)));
#endif
}

void measure_link(Size size, Column& column) {
  CHECK(cudaSetDevice(0));
  const Stream stream = make_stream({0}, cudaStreamNonBlocking);
  const std::vector<std::uint8_t> pixels = random_bytes(size.bytes(3));
  const DeviceImage device({0}, {int(pixels.size()), 1, 1});
  std::vector<PinnedMemory> frames;
  while (frames.size() < rotation_length(pixels.size())) {
    frames.push_back(make_pinned_memory({0}, pixels.size()));
    std::memcpy(frames.back().get(), pixels.data(), pixels.size());
  }
  column.emplace_back("pinned upload", time_on_host([&](std::size_t i) {
                        CHECK(cudaMemcpyAsync(device.output().data, frames[i % frames.size()].get(),
                                              pixels.size(), cudaMemcpyHostToDevice, stream.get()));
                        CHECK(cudaStreamSynchronize(stream.get()));
                      }));
  column.emplace_back("pinned download", time_on_host([&](std::size_t i) {
                        CHECK(cudaMemcpyAsync(frames[i % frames.size()].get(), device.input().data,
                                              size.bytes(1), cudaMemcpyDeviceToHost, stream.get()));
                        CHECK(cudaStreamSynchronize(stream.get()));
                      }));
}
