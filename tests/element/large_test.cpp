// The largest frames, where sums leave 31 bits. Fake CUDA would take minutes over them.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "support/frame_rig.hpp"

// The picture is a strip, repeated. Its height is prime, so a row that lands in the wrong place
// shows.
static void expect_converts_large(int path, const std::string& format, int width, int height) {
  constexpr int kStrip = 13;
  const Picture strip = noise(width, kStrip);
  const Bytes color = packed(strip, format);
  const Bytes gray = reference_gray(strip);
  const std::ptrdiff_t row = width * pixel_size(format);
  Bytes bytes(row * height);
  for (int y = 0; y < height; ++y) {
    std::copy_n(&color[y % kStrip * row], row, &bytes[y * row]);
  }

  PathRig rig(path);
  rig.negotiate(video_caps(format, width, height, rig.path().from));
  Ref<GstBuffer> in = rig.stored(std::move(bytes));
  add_video_meta(in.get(), format, width, height, {0, row});
  const Bytes out = gray_rows(rig.convert(std::move(in)).get(), width, height);
  for (std::ptrdiff_t y = 0; y < height; ++y) {
    if (std::memcmp(&out[y * width], &gray[y % kStrip * width], width) != 0) {
      ck_abort_msg("row %td of %dx%d is wrong", y, width, height);
    }
  }
}

GST_START_TEST(a_square_of_16384) { expect_converts_large(__i__, usual_format(), 16'384, 16'384); }
GST_END_TEST

GST_START_TEST(the_widest_frame_of_2_gib) {
  expect_converts_large(__i__, wider_format(), 262'144, rgb_or_yuv(2048, 4096));
}
GST_END_TEST

// One pixel is the sum of 2^30, which takes 46 bits. The other shape makes a column's take 34.
GST_START_TEST(sixteen_bit_white_is_summed_over_the_largest_frame) {
  FrameRig rig(0);
  Frame white("GRAY16_LE", 1, 1);
  white.planes[0].bytes = {255, 255};
  white.width = __i__ == 0 ? 32'768 : 4096;
  white.height = (1 << 30) / white.width;
  rig.prepare(white, Recipe{{"GRAY16_LE"}}.at(1, 1));
  const Ref<GstBuffer> out = rig.convert(rig.stored(Bytes(2UL << 30, 255)));
  expect_same(frame_in(out.get(), "GRAY16_LE", 1, 1).tight(), white.tight());
}
GST_END_TEST

GST_START_TEST(rows_more_than_4_gib_apart) {
  const Picture picture = noise(33, 4);
  const Bytes pixels = packed(picture, usual_format());
  const std::ptrdiff_t row = 33 * pixel_size();
  const std::size_t size = 3UL * G_MAXINT + row;
  auto* pages = static_cast<std::uint8_t*>(mmap(
      nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  fail_unless(pages != MAP_FAILED);
  Rig rig;
  rig.negotiate(picture);
  for (const Layout layout : {Layout{0, G_MAXINT}, bottom_up({0, G_MAXINT}, 4)}) {
    for (std::ptrdiff_t y = 0; y < 4; ++y) {
      std::copy_n(&pixels[y * row], row, pages + layout.offset + y * layout.stride);
    }
    Ref<GstBuffer> in(gst_buffer_new_wrapped_full({}, pages, size, 0, size, nullptr, nullptr));
    add_video_meta(in.get(), usual_format(), 33, 4, layout);
    expect_gray(rig.convert(std::move(in)).get(), picture);
  }
  munmap(pages, size);
}
GST_END_TEST

static const Cases kCases("large", [](TCase* cases) {
  add_test_of_each_path(cases, a_square_of_16384);
  add_test_of_each_path(cases, the_widest_frame_of_2_gib);
  tcase_add_test(cases, rows_more_than_4_gib_apart);
  if (testing_rgb) {
    tcase_add_loop_test(cases, sixteen_bit_white_is_summed_over_the_largest_frame, 0, 2);
  }
});
