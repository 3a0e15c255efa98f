// What cudagray.hpp does that fake CUDA cannot show: graphs, and CUDA's other kinds of memory.
#include "support/device_image.hpp"
#include "support/library.hpp"

using cudagray::check;
using cudagray::InputView;
using cudagray::Location;
using cudagray::OutputView;

namespace {

constexpr int kWidth = 96;
constexpr int kHeight = 64;
constexpr std::size_t kBytes = std::size_t{3} * kWidth * kHeight;

InputView rgb_at(const void* pixels, Location location = Location::kDevice) {
  return {"RGB", kWidth, kHeight, pixels, 3 * kWidth, location};
}

OutputView gray_at(void* pixels, Location location = Location::kDevice) {
  return {"GRAY8", 30, 20, pixels, 30, location};
}

// Fills `in`, has `queue` put the conversion on the stream, and checks `out`.
void expect_converts(void* in, const void* out, cudaStream_t stream, unsigned seed,
                     const std::function<void()>& queue) {
  const Frame frame = random_frame("RGB", kWidth, kHeight, seed);
  const Bytes pixels = frame.tight();
  Bytes result(30UL * 20);
  check(cudaMemcpyAsync(in, pixels.data(), kBytes, cudaMemcpyDefault, stream), "the fill");
  queue();
  check(cudaStreamSynchronize(stream), "the sync");
  check(cudaMemcpy(result.data(), out, result.size(), cudaMemcpyDefault), "the download");
  expect_same(result, reference_frame(frame, Recipe{}.at(30, 20)).tight());
}

}  // namespace

GST_START_TEST(calls_are_captured_in_a_graph_that_outlives_the_converter) {
  check(cudaSetDevice(0), "cudaSetDevice");
  const cudagray::Stream owner = cudagray::make_stream({0}, cudaStreamDefault);
  cudaStream_t stream = owner.get();
  const cudagray::DeviceMemory in = cudagray::make_device_memory({0}, kBytes);
  const cudagray::DeviceMemory out = cudagray::make_device_memory({0}, kBytes);
  Bytes host(kBytes);
  std::optional<cudagray::Converter> converter(std::in_place, rgb_at(nullptr), gray_at(nullptr));
  cudagray::Converter uploader(rgb_at(nullptr, Location::kHost), gray_at(nullptr));

  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "the capture");
  void* graphs_own = nullptr;
  check(cudaMallocAsync(&graphs_own, kBytes, stream), "cudaMallocAsync");
  converter->convert(rgb_at(in.get()), gray_at(graphs_own), stream);
  const InputView on_host = rgb_at(host.data(), Location::kHost);
  expect_throws([&] { uploader.convert(on_host, gray_at(out.get()), stream); }, "is capturing");
  expect_throws([&] { cudagray::convert(on_host, gray_at(out.get()), {}, stream); },
                "is capturing");
  expect_throws([&] { cudagray::convert(rgb_at(host.data()), gray_at(out.get()), {}, stream); },
                "a host pointer needs");
  cudagray::convert(gray_at(graphs_own), gray_at(out.get()), {}, stream);
  check(cudaFreeAsync(graphs_own, stream), "cudaFreeAsync");
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph), "the capture");
  converter.reset();

  cudaGraphExec_t replay = nullptr;
  check(cudaGraphInstantiate(&replay, graph, 0), "cudaGraphInstantiate");
  for (unsigned seed = 0; seed < 2; ++seed) {
    expect_converts(in.get(), out.get(), stream, seed,
                    [&] { check(cudaGraphLaunch(replay, stream), "cudaGraphLaunch"); });
  }
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}
GST_END_TEST

GST_START_TEST(each_kind_of_memory_is_taken_where_it_can_be_reached) {
  check(cudaSetDevice(0), "cudaSetDevice");
  const cudagray::Stream owner = cudagray::make_stream({0}, cudaStreamNonBlocking);
  cudaStream_t stream = owner.get();
  void* plain = nullptr;
  void* pooled = nullptr;
  void* managed = nullptr;
  void* pinned = nullptr;
  check(cudaMalloc(&plain, 2 * kBytes), "cudaMalloc");
  check(cudaMallocAsync(&pooled, 2 * kBytes, stream), "cudaMallocAsync");
  check(cudaMallocManaged(&managed, 2 * kBytes), "cudaMallocManaged");
  check(cudaMallocHost(&pinned, 2 * kBytes), "cudaMallocHost");
  unsigned seed = 0;
  for (void* in : {plain, pooled, managed, pinned}) {
    for (void* block : {plain, pooled, managed, pinned}) {
      void* out = static_cast<char*>(block) + kBytes;
      expect_converts(in, out, stream, ++seed,
                      [&] { cudagray::convert(rgb_at(in), gray_at(out), {}, stream); });
    }
  }
  Bytes host(kBytes);
  for (void* block : {plain, pooled, managed, pinned}) {
    expect_converts(block, host.data(), stream, ++seed, [&] {
      cudagray::convert(rgb_at(block), gray_at(host.data(), Location::kHost), {}, stream);
    });
    for (void* in : {static_cast<void*>(host.data()), managed, pinned}) {
      void* out = static_cast<char*>(block) + kBytes;
      expect_converts(in, out, stream, ++seed, [&] {
        cudagray::convert(rgb_at(in, Location::kHost), gray_at(out), {}, stream);
      });
    }
  }
  for (void* in : {plain, pooled}) {
    expect_throws(
        [&] {
          cudagray::convert(rgb_at(in, Location::kHost), gray_at(host.data(), Location::kHost));
        },
        "a device pointer needs Location::kDevice");
  }
  for (void* block : {plain, pooled, managed}) {
    check(cudaFree(block), "cudaFree");
  }
  check(cudaFreeHost(pinned), "cudaFreeHost");
}
GST_END_TEST

static const Cases kCases("library-gpu", kOnce, [](TCase* cases) {
  tcase_add_test(cases, calls_are_captured_in_a_graph_that_outlives_the_converter);
  tcase_add_test(cases, each_kind_of_memory_is_taken_where_it_can_be_reached);
});
