// cudagray.hpp with a view on the device.
#include <future>

#include "support/device_image.hpp"
#include "support/frame_rig.hpp"
#include "support/library.hpp"

using cudagray::check;
using cudagray::Converter;
using cudagray::InputView;
using cudagray::Location;
using cudagray::OutputView;

namespace {

enum Place { kPageable, kPinned, kOnDevice, kPlaces };

// Bytes in one of those places, which only work on the stream reads and writes.
class Block {
 public:
  Block(Place place, const Bytes& bytes, cudaStream_t stream)
      : place_(place), size_(bytes.size()), stream_(stream) {
    memory_ = place == kOnDevice ? cudagray::make_device_memory({0}, size_)
              : place == kPinned ? cudagray::allocate_pinned({0}, size_)
                                 : std::shared_ptr<void>(std::make_unique<std::uint8_t[]>(size_));
    if (place == kOnDevice) {
      copy(data(), bytes.data(), cudaMemcpyHostToDevice);
    } else {
      std::ranges::copy(bytes, data());
    }
  }

  [[nodiscard]] std::uint8_t* data() const { return static_cast<std::uint8_t*>(memory_.get()); }
  [[nodiscard]] Location location() const {
    return place_ == kOnDevice ? Location::kDevice : Location::kHost;
  }
  [[nodiscard]] Bytes bytes() const {
    if (place_ != kOnDevice) {
      return {data(), data() + size_};
    }
    Bytes bytes(size_);
    copy(bytes.data(), data(), cudaMemcpyDeviceToHost);
    check(cudaStreamSynchronize(stream_), "the sync");
    return bytes;
  }

 private:
  void copy(void* to, const void* from, cudaMemcpyKind direction) const {
    check(cudaMemcpy2DAsync(to, size_, from, size_, size_, 1, direction, stream_), "the copy");
  }

  Place place_;
  std::size_t size_;
  cudaStream_t stream_;
  std::shared_ptr<void> memory_;
};

cudagray::Stream start_cuda() {
  check(cudaSetDevice(0), "cudaSetDevice");
  return cudagray::make_stream({0}, cudaStreamNonBlocking);
}

}  // namespace

// Nothing waits between the fills and the call, which must come behind them.
GST_START_TEST(each_pair_of_places_follows_the_stream_and_gives_the_same_bytes) {
  const cudagray::Stream stream = start_cuda();
  std::size_t turn = 0;
  for (const std::string& format : kEachKindOfFormat) {
    const Recipe plain{kOutputs[++turn % 2], kRanges[turn / 2 % 2]};
    const Recipe recipe = turn % 3 == 0   ? plain
                          : turn % 3 == 1 ? plain.at(66, 21)
                                          : plain.at(47, 50);
    std::unique_ptr<Converter> converter;
    for (unsigned seed = 0; seed < 3; ++seed) {
      const Frame frame = random_frame(format, 132, 42, seed);
      const Frame gray = reference_frame(frame, recipe);
      const std::vector<Layout> from = stacked(frame, seed, int(-frame.planes[0].row & 15));
      const Layout upright{16, 272};
      const std::vector to = {seed == 1 ? bottom_up(upright, gray.height) : upright};
      const Bytes expected = laid_out(gray, to);
      const Bytes pixels = laid_out(frame, from);
      const Bytes canaries(expected.size(), kCanary);
      const Block source(Place(__i__ / kPlaces), pixels, stream.get());
      const Block result(Place(__i__ % kPlaces), canaries, stream.get());
      const OutputView in = view_of(frame, source.data(), from, source.location());
      const OutputView out = view_of(gray, result.data(), to, result.location());
      if (seed == 0) {
        cudagray::convert(in, out, options_of(recipe), stream.get());
        converter = std::make_unique<Converter>(in, out, options_of(recipe));
      } else {
        converter->convert(in, out, stream.get());
      }
      expect_same(result.bytes(), expected, describe(frame, recipe));
    }
  }
}
GST_END_TEST

GST_START_TEST(a_thread_without_a_context_converts_and_is_left_without) {
  const cudagray::Stream stream = start_cuda();
  const Bytes red = {255, 0, 0};
  const Bytes zero = {0};
  const Block in(kOnDevice, red, stream.get());
  const Block out(kOnDevice, zero, stream.get());
  const auto convert = [&] {
    cudagray::convert({"RGB", 1, 1, in.data(), 3, Location::kDevice},
                      {"GRAY8", 1, 1, out.data(), 1, Location::kDevice}, {}, stream.get());
    return cudagray::ContextScope::current();
  };
  fail_unless(std::async(std::launch::async, convert).get() == nullptr);
  expect_same(out.bytes(), {76});
}
GST_END_TEST

GST_START_TEST(views_that_the_device_cannot_reach_are_refused) {
  const cudagray::Stream stream = start_cuda();
  Bytes host(64, kCanary);
  const Block block(kOnDevice, host, stream.get());
  const OutputView good("GRAY8", 8, 4, block.data(), 8, Location::kDevice);
  const OutputView on_host("GRAY8", 8, 4, host.data(), 8, Location::kDevice);
  const OutputView too_long("GRAY8", 8, 1000, block.data() + 32, INT32_MAX, Location::kDevice);
  expect_throws([&] { cudagray::convert(on_host, good); }, "a host pointer needs Location::kHost");
  expect_throws([&] { cudagray::convert(good, on_host); },
                "the output must be memory of the device");
  expect_throws([&] { cudagray::convert(too_long, good); }, "its allocation ends sooner");
  expect_throws([&] { cudagray::convert(good, good); }, "overlap");
  expect_same(block.bytes(), Bytes(64, kCanary));
}
GST_END_TEST

static const Cases kCases("library-device", kOnce, [](TCase* cases) {
  tcase_add_loop_test(cases, each_pair_of_places_follows_the_stream_and_gives_the_same_bytes, 0,
                      kPlaces * kPlaces);
  tcase_add_test(cases, a_thread_without_a_context_converts_and_is_left_without);
  tcase_add_test(cases, views_that_the_device_cannot_reach_are_refused);
});
