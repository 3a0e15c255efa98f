// The kernel alone, where the element cannot see: the device's row padding, and odd alignments.
#include "cuda/kernel.hpp"
#include "support/conversion_of.hpp"
#include "support/device_image.hpp"
#include "support/frame_rig.hpp"

using namespace cudagray;

static void copy(void* to, const void* from, std::size_t size, cudaMemcpyKind direction,
                 cudaStream_t stream) {
  fail_unless_equals_int(cudaMemcpy2DAsync(to, size, from, size, size, 1, direction, stream), 0);
  fail_unless_equals_int(cudaStreamSynchronize(stream), 0);
}

GST_START_TEST(kernel_writes_its_rows_and_nothing_else) {
  // The last is P010 for YUV, whose pictures are 8-bit ones only in limited range.
  const std::string format =
      std::array{same_size_format(), wider_format(), formats().back()}.at(__i__ / 2);
  const std::string range = kRanges.at(__i__ % 2);
  constexpr int kHeight = 37;
  constexpr int kRoom = 1 << 15;
  fail_unless_equals_int(cudaSetDevice(0), cudaSuccess);
  const Stream stream = make_stream({0}, cudaStreamNonBlocking);
  const DeviceImage in({kRoom, 1, 1});
  const DeviceImage out({kRoom, 1, 1});

  for (int width = 1; width <= 70; ++width) {
    for (const auto& [from, to] : {std::pair<Layout, Layout>{{0, 288}, {16, 96}},
                                   {{1, 288}, {16, 96}},
                                   {{0, 284}, {16, 96}},
                                   {{0, 288}, {8, 96}},
                                   {{0, 288}, {4, 96}},
                                   {{0, 288}, {16, 76}},
                                   {{0, 288}, {16, 71}},
                                   {bottom_up({0, 288}, kHeight), {16, 96}},
                                   {{0, 288}, bottom_up({16, 76}, kHeight)},
                                   {bottom_up({1, 283}, kHeight), bottom_up({3, 71}, kHeight)}}) {
      const Picture picture = noise(width, kHeight);
      const Bytes source = laid_out(packed(picture, format), kHeight, from);
      Bytes result(kRoom, kCanary);
      copy(in.output().data, source.data(), source.size(), cudaMemcpyHostToDevice, stream.get());
      copy(out.output().data, result.data(), kRoom, cudaMemcpyHostToDevice, stream.get());

      const Conversion conversion =
          conversion_of(format, width, kHeight, rgb_or_yuv<std::string>("bt601", range), range);
      check(launch_kernel(conversion,
                          {{{in.input().data + from.offset, from.stride, conversion.in.shape()}}},
                          {out.output().data + to.offset, to.stride, conversion.out.shape()},
                          {0, kHeight}, stream.get()),
            "the launch");

      copy(result.data(), out.input().data, kRoom, cudaMemcpyDeviceToHost, stream.get());
      Bytes expected = laid_out(
          leveled(reference_gray(picture, rgb_or_yuv("bt601", "full")), range), kHeight, to);
      expected.resize(kRoom, kCanary);
      expect_same(result, expected, format + " at width " + std::to_string(width));
    }
  }
}
GST_END_TEST

// One band at a time, so that a kernel which strays outside its own shows.
GST_START_TEST(each_kind_of_kernel_writes_its_band_and_nothing_else) {
  const std::string& format = kEachKindOfFormat.at(__i__);
  constexpr int kHeight = 7;
  constexpr int kRoom = 1 << 14;
  fail_unless_equals_int(cudaSetDevice(0), cudaSuccess);
  const Stream stream = make_stream({0}, cudaStreamNonBlocking);
  const DeviceImage in({kRoom, 1, 1});
  const DeviceImage out({kRoom, 1, 1});
  std::size_t turn = 0;
  // Equal sizes, then whole factors and others.
  for (const auto [in_width, in_height, width] : {std::array{3, 7, 3},
                                                  {4, 7, 4},
                                                  {5, 7, 5},
                                                  {16, 7, 16},
                                                  {17, 7, 17},
                                                  {32, 7, 32},
                                                  {47, 7, 47},
                                                  {16, 14, 8},
                                                  {12, 21, 4},
                                                  {32, 28, 8},
                                                  {18, 14, 9},
                                                  {47, 17, 13},
                                                  {16, 3, 35}}) {
    const Frame frame = random_frame(format, in_width, in_height);
    const std::vector<Layout> from = stacked(frame, 0, int(-frame.planes[0].row & 15));
    const Bytes source = laid_out(frame, from);
    copy(in.output().data, source.data(), source.size(), cudaMemcpyHostToDevice, stream.get());
    for (int begin = 0; begin < kHeight; ++begin) {
      for (int end = begin + 1; end <= kHeight; ++end) {
        Recipe recipe = Recipe{kOutputs[++turn % 4], kRanges[turn / 4 % 2]}.at(
            width, kHeight, turn % 5 < 2 ? kScaleMethods[1 + turn % 5] : "area");
        recipe.mirror = turn % 7 == 0;
        const Layout to{std::array<std::size_t, 3>{16, 8, 1}[turn % 3], 112};
        const Conversion conversion = conversion_of(frame, recipe);
        InputImage image{{}, int(from.size())};
        std::ranges::transform(from, image.planes, [&](Layout plane) {
          return InputPlane{in.input().data + plane.offset, plane.stride, conversion.in.shape()};
        });
        Bytes result(1024, kCanary);
        copy(out.output().data, result.data(), result.size(), cudaMemcpyHostToDevice, stream.get());
        check(launch_kernel(conversion, image,
                            {out.output().data + to.offset, to.stride, conversion.out.shape()},
                            {begin, end}, stream.get()),
              "the launch");
        copy(result.data(), out.input().data, result.size(), cudaMemcpyDeviceToHost, stream.get());

        const Frame band = part_of(reference_frame(frame, recipe), 0, begin, width, end - begin);
        Bytes expected = laid_out(band, {{to.offset + begin * to.stride, to.stride}});
        expected.resize(result.size(), kCanary);
        expect_same(result, expected, describe(frame, recipe));
      }
    }
  }
}
GST_END_TEST

static const Cases kCases("kernel", [](TCase* cases) {
  tcase_add_loop_test(cases, kernel_writes_its_rows_and_nothing_else, 0, 5);
  if (testing_rgb) {
    tcase_add_loop_test(cases, each_kind_of_kernel_writes_its_band_and_nothing_else, 0,
                        int(kEachKindOfFormat.size()));
  }
});
