// cudagray.hpp with a view on the device.
#include <future>

#include "support/device_image.hpp"
#include "support/frame_rig.hpp"
#include "support/library.hpp"
#include "support/size_pairs.hpp"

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

// As a frame whose pixels have four bytes.
Frame floats_of(const Frame& gray, float mean, float deviation) {
  Frame floats("RGBA", gray.width, gray.height);
  const Bytes& bytes = gray.planes[0].bytes;
  const bool is_deep = gray.format != "GRAY8";
  for (std::size_t pixel = 0; pixel < 1UL * gray.width * gray.height; ++pixel) {
    const float share = is_deep ? float(bytes[2 * pixel] + 256 * bytes[2 * pixel + 1]) / 65535
                                : float(bytes[pixel]) / 255;
    std::ranges::copy(std::bit_cast<std::array<std::uint8_t, 4>>((share - mean) / deviation),
                      &floats.planes[0].bytes[4 * pixel]);
  }
  return floats;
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

// The floats are made of the reference's grey.
GST_START_TEST(random_geometries_and_floats_follow_the_formulas) {
  const cudagray::Stream stream = start_cuda();
  Dice dice(chosen_seed() * 100 + __i__);
  for (int turn = 0; turn < 30; ++turn) {
    const std::string& format = kEachKindOfFormat.at(__i__);
    const Frame frame = random_frame(format, int(dice.between(3, 300)), int(dice.between(3, 140)));
    const bool in_floats = dice.one_in(4);
    const Recipe recipe = with_random_geometry(
        dice, frame,
        {kOutputs[in_floats ? depth_of(format) > 8 : dice.between(0, 1)], dice.among(kRanges)});
    Frame gray = reference_frame(frame, recipe);
    cudagray::Options options = options_of(recipe);
    if (in_floats) {
      options.mean = 0.3F;
      options.std = 0.7F;
      gray = floats_of(gray, options.mean, options.std);
    }
    const std::vector<Layout> from =
        stacked(frame, 0, dice.one_in(4) ? 1 : int(-frame.planes[0].row & 15));
    const std::vector<Layout> to = {{dice.one_in(4) ? 4U : 16U, (gray.planes[0].row + 15) & -16}};
    const Bytes expected = laid_out(gray, to);
    const Bytes pixels = laid_out(frame, from);
    const Bytes canaries(expected.size(), kCanary);
    const Block source(dice.one_in(4) ? kPinned : kOnDevice, pixels, stream.get());
    const Block result(kOnDevice, canaries, stream.get());
    const OutputView out(in_floats ? "GRAY_F32LE" : gray.format, gray.width, gray.height,
                         result.data() + to[0].offset, to[0].stride, Location::kDevice);
    cudagray::convert(view_of(frame, source.data(), from, source.location()), out, options,
                      stream.get());
    expect_same(result.bytes(), expected, describe(frame, recipe));
  }
}
GST_END_TEST

// The first is on the host alone, the second has its boxes there, and the third is on the device.
GST_START_TEST(boxes_follow_the_formulas_wherever_they_lie) {
  const cudagray::Stream stream = start_cuda();
  Dice dice(chosen_seed() * 10 + __i__);
  const Place place = __i__ == 0 ? kPageable : kOnDevice;
  for (const std::string& format : kEachKindOfFormat) {
    const Frame frames[] = {random_frame(format, 208, 90, 1), random_frame(format, 208, 90, 2)};
    Recipe recipe =
        with_random_geometry(dice, frames[0], {kOutputs[dice.between(0, 1)], dice.among(kRanges)})
            .at(int(dice.between(1, 40)), int(dice.between(1, 40)), dice.among(kScaleMethods));
    recipe.crop.reset();
    const cudagray::Options options = options_of(recipe);
    std::vector<std::int64_t> numbers;
    Bytes expected;
    const int count = format == "BGR" ? 180 : 5;
    for (int box = 0; box < count; ++box) {
      const int image = int(dice.between(0, 1));
      const int longest = box < 5 ? 260 : 9;
      recipe.crop = {int(dice.between(-50, 210)), int(dice.between(-50, 95)),
                     int(dice.between(1, longest)), int(dice.between(1, longest))};
      numbers.push_back(image);
      if (box == 4 && __i__ == 2) {  // What no host has checked gives the border alone.
        numbers.insert(numbers.end(), {1, INT64_MIN, INT64_MAX, -1});
        recipe.crop = {-1, -1, 1, 1};
      } else {
        numbers.insert(numbers.end(), recipe.crop->begin(), recipe.crop->end());
      }
      std::ranges::copy(reference_frame(frames[image], recipe).tight(),
                        std::back_inserter(expected));
    }
    const std::vector<Layout> from = stacked(frames[0]);
    Bytes pixels = laid_out(frames[0], from);
    std::ranges::copy(laid_out(frames[1], from), std::back_inserter(pixels));
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(numbers.data());
    const Bytes of_boxes(bytes, bytes + numbers.size() * sizeof numbers[0]);
    const Bytes canaries(expected.size(), kCanary);
    const Block source(place, pixels, stream.get());
    const Block rows(__i__ == 2 ? kOnDevice : kPageable, of_boxes, stream.get());
    const Block result(place, canaries, stream.get());
    cudagray::Boxes boxes(reinterpret_cast<const std::int64_t*>(rows.data()), count,
                          rows.location());
    boxes.columns = 5;
    boxes.images = 2;
    const Frame gray(recipe.output.format, recipe.width, recipe.height);
    cudagray::convert(view_of(frames[0], source.data(), from, source.location()), boxes,
                      view_of(gray, result.data(), stacked(gray), result.location()), options,
                      stream.get());
    expect_same(result.bytes(), expected, describe(frames[0], recipe));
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
  tcase_add_loop_test(cases, random_geometries_and_floats_follow_the_formulas, 0,
                      int(kEachKindOfFormat.size()));
  tcase_add_loop_test(cases, boxes_follow_the_formulas_wherever_they_lie, 0, 3);
  tcase_add_test(cases, a_thread_without_a_context_converts_and_is_left_without);
  tcase_add_test(cases, views_that_the_device_cannot_reach_are_refused);
});
