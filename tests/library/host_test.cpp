// cudagray.hpp with both views on the host.
#include <sys/mman.h>

#include "support/frame_rig.hpp"
#include "support/library.hpp"
#include "support/size_pairs.hpp"

using cudagray::Converter;
using cudagray::InputView;
using cudagray::Options;
using cudagray::OutputView;

GST_START_TEST(every_format_converts_at_once_and_through_a_converter) {
  Dice dice(1);
  for (const std::string& format : offered_formats("cudatogray", false)) {
    const int width = int(dice.between(3, 150));
    const int height = int(dice.between(3, 40));
    Recipe recipe{kOutputs[dice.between(0, 1)], kRanges[dice.between(0, 1)],
                  kMethods[dice.between(0, 3)]};
    recipe.significant_bits = format == "GRAY16_LE" || format == "rggb16le" ? 12 : 0;
    recipe = with_random_geometry(dice, Frame(format, width, height), recipe);
    std::unique_ptr<Converter> converter;
    for (unsigned turn = 0; turn < 3; ++turn) {
      const Frame frame = random_frame(format, width, height, turn);
      const Frame gray = reference_frame(frame, recipe);
      const std::vector<Layout> from = stacked(frame, dice.between(0, 9), int(dice.between(0, 9)));
      const Layout upright{3, gray.planes[0].row + dice.between(0, 9)};
      const std::vector to = {turn == 1 ? bottom_up(upright, gray.height) : upright};
      const Bytes expected = laid_out(gray, to);
      Bytes source = laid_out(frame, from);
      Bytes result(expected.size(), kCanary);
      const OutputView in = view_of(frame, source.data(), from);
      const OutputView out = view_of(gray, result.data(), to);
      if (turn == 0) {
        cudagray::convert(in, out, options_of(recipe));
        converter = std::make_unique<Converter>(in, out, options_of(recipe));
      } else {
        converter->convert(in, out);
      }
      expect_same(result, expected, describe(frame, recipe));
    }
  }
}
GST_END_TEST

GST_START_TEST(a_converter_takes_another_crop_and_the_transform_leads_back) {
  const Frame frame = random_frame("rggb", 60, 40);
  const InputView in("rggb", 60, 40, frame.planes[0].bytes.data(), 60);
  Bytes gray(16UL * 16);
  const OutputView out("GRAY8", 16, 16, gray.data(), 16);
  Recipe recipe{.width = 16, .height = 16, .crop = {{1, 1, 16, 16}}, .border = 3};
  Converter converter(in, out, options_of(recipe));
  recipe.crop = {21, 3, 32, 16};
  converter.set_crop(options_of(recipe).crop);
  converter.convert(in, out);
  expect_same(gray, reference_frame(frame, recipe).tight());
  fail_unless((cudagray::transform(in, out, options_of(recipe)) ==
               cudagray::Transform{{{2, 0, 21.5}, {0, 2, -4.5}}}));
  expect_throws([&] { converter.set_crop({{50, 0, 11, 1}}); }, "within the picture of 60x40");
}
GST_END_TEST

// By the formulas. GStreamer 1.22, whose descriptions the reference follows, knows the first alone.
GST_START_TEST(formats_have_their_usual_range_under_any_gstreamer) {
  const std::uint16_t words[] = {1023, 512, 60160};
  const std::uint8_t bytes[] = {126, 0, 255, 0};
  for (const auto& [in, expected] :
       {std::pair<InputView, int>{{"NV12", 1, 1, bytes, 1}, 128},
        {{"A444", 1, 1, bytes, 1}, 128},
        {{"RBGA", 1, 1, bytes, 4}, 187},
        {{"GRAY10_LE16", 1, 1, &words[1], 2}, 128},
        {{"A420_16LE", 1, 1, &words[2], 2}, 255},
        {{"GBR_16LE", 1, 1, {&words[2], &words[0], &words[1]}, 2}, 138}}) {
    std::uint8_t gray = 0;
    cudagray::convert(in, {"GRAY8", 1, 1, &gray, 1});
    fail_unless_equals_int(gray, expected);
  }
}
GST_END_TEST

GST_START_TEST(bad_views_and_options_are_refused_before_a_pixel_is_touched) {
  Bytes memory(4096, kCanary);
  std::uint8_t* const base = memory.data();
  // To the host, a device's addresses are mapped like this.
  void* const unreadable = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const InputView rgb("RGB", 8, 4, base, 24);
  const OutputView gray("GRAY8", 8, 4, base + 1000, 8);
  const InputView deep("GRAY16_LE", 8, 4, base, 16);
  struct Mat {
    int cols, rows;
    std::uint8_t* data;
    std::size_t step;
    int sample_type = 0;  // OpenCV's number.
    [[nodiscard]] std::size_t elemSize() const { return step / cols; }
    [[nodiscard]] int depth() const { return sample_type; }
  };
  struct Row {
    InputView in;
    OutputView out;
    const char* complaint;
    Options options{};
  };
  for (const Row& row : {
           Row{{"rgb", 8, 4, base, 24}, gray, "case-sensitive name, such as RGB, BGR"},
           {{"BGR", Mat{8, 4, base, 48}}, gray, "needs 3-byte pixels for BGR, not 6-byte ones"},
           {rgb, {"GRAY8", Mat{8, 4, base + 1000, 32}}, "the output needs 1-byte pixels"},
           {{"BGRA", Mat{8, 4, base, 32, 5}}, gray, "the input needs samples of type CV_8U"},
           {rgb, {"GRAY8", Mat{8, 4, base + 1000, 8, 1}}, "the output needs samples of type"},
           {rgb, {"GRAY8", Mat{0, 0, nullptr, 0}}, "the output has no rows and no columns"},
           {{"GRAY8", Mat{-1, -1, base, 8}}, gray, "with two dimensions"},
           {{"GRAY8", memory.size() << 20, 4U, base, 8}, gray, "not 4294967296x4"},
           {{"GRAY8", (1L << 32) + 8, 4, base, 8}, gray, "not 4294967304x4"},
           {rgb, {"NV12", 8, 4, base + 1000, 8}, "GRAY_F32LE or GRAY_F16LE, not 'NV12'"},
           {{"RGB", 8, 4, nullptr, 24}, gray, "the input needs a pointer to its top row"},
           {{"RGBP", 8, 4, base, 8}, gray, "the input needs a pointer to each of its 3 planes"},
           {rgb, {"GRAY8", 8, 4, nullptr, 8}, "the output needs a pointer"},
           {{"RGB", 8, 4, base, 23}, gray, "a stride of 24 to 2147483647 bytes"},
           {{"RGB", 8, 4, base + 100, -23},
            gray,
            "-24 to -2147483647 bytes for rows of 8 RGB pixels, not -23"},
           {{"RGB", 8, 4, base, PTRDIFF_MIN}, gray, "the input needs a stride"},
           {{"RGB", 8, 4, base, 1L << 31}, gray, "not 2147483648"},
           {rgb, {"GRAY16_LE", 8, 4, base + 1000, 8}, "the output needs a stride of 16"},
           {{"RGB", 0, 4, base, 24}, gray, "the input needs from 1 to 262144 pixels a side"},
           {rgb, {"GRAY8", 8, -4, base + 1000, 8}, "the output needs from 1"},
           {{"rggb", 8, 2, base, 8}, gray, "from 3 to 262144"},
           {{"GRAY8", 262'145, 1, base, 0}, gray, "not 262145x1"},
           {{"RGB", 30'000, 30'000, base, 90'000}, gray, "at most 2 GiB"},
           {rgb, {"GRAY8", 8, 4, base + 95, 8}, "must not overlap"},
           {{"RGBP", 8, 4, {base, base + 32, base + 1020}, 8}, gray, "must not overlap"},
           {{"RGB", 8, 4, unreadable, 24}, gray, "a device pointer needs Location::kDevice"},
           {rgb, {"GRAY8", 8, 4, unreadable, 8}, "the output must be memory of the host"},
           {rgb, gray, "method must be from 0 to 3", {.method = cudagray::Method(4)}},
           {rgb, gray, "n_threads must be from 0 to 1024, not -1", {.n_threads = -1}},
           {rgb, gray, "16-bit mono and Bayer, not for 8-bit RGB", {.significant_bits = 8}},
           {deep, gray, "significant_bits must be from 8 to 16", {.significant_bits = 7}},
       }) {
    expect_throws([&] { cudagray::convert(row.in, row.out, row.options); }, row.complaint);
    expect_throws([&] { Converter(row.in, row.out, row.options).convert(row.in, row.out); },
                  row.complaint);
  }
  Converter converter({"RGB", 8, 4, nullptr, 0}, {"GRAY8", 8, 4, nullptr, 0});
  expect_throws([&] { converter.convert(deep, gray); }, "the input must be 8x4 RGB on the host");
  expect_throws([&] { converter.convert(rgb, {"GRAY8", 4, 4, base + 1000, 8}); }, "not 4x4 GRAY8");
  expect_throws<std::runtime_error>(
      [&] {
        cudagray::convert(rgb, {"GRAY8", 8, 4, unreadable, 8, cudagray::Location::kDevice});
      },
      "CUDA");
  expect_same(memory, Bytes(4096, kCanary));
  munmap(unreadable, 4096);
}
GST_END_TEST

GST_START_TEST(views_overlap_exactly_when_they_share_a_byte) {
  Dice dice(2);
  Bytes memory(400);
  int apart = 0;
  for (int round = 0; round < 5000; ++round) {
    std::vector<int> users(memory.size());
    const auto any_view = [&] {
      const long width = dice.between(1, 6);
      const long height = dice.between(1, 6);
      const long stride = (width + dice.between(0, 12)) * (dice.one_in(3) ? -1 : 1);
      const long top = dice.between(150, 200);
      for (long index = 0; index < width * height; ++index) {
        ++users[top + index / width * stride + index % width];
      }
      return OutputView("GRAY8", int(width), int(height), &memory[top], stride);
    };
    const OutputView in = any_view();
    const OutputView out = any_view();
    const bool overlaps = std::ranges::max(users) > 1;
    expect_throws([&] { cudagray::convert(in, out); }, overlaps ? "overlap" : "no error");
    apart += overlaps ? 0 : 1;
  }
  fail_unless(apart > 1000 && apart < 4500);
}
GST_END_TEST

static const Cases kCases("library", kOnce, [](TCase* cases) {
  tcase_add_test(cases, every_format_converts_at_once_and_through_a_converter);
  tcase_add_test(cases, a_converter_takes_another_crop_and_the_transform_leads_back);
  tcase_add_test(cases, formats_have_their_usual_range_under_any_gstreamer);
  tcase_add_test(cases, bad_views_and_options_are_refused_before_a_pixel_is_touched);
  tcase_add_test(cases, views_overlap_exactly_when_they_share_a_byte);
});
