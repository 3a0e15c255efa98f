// What is particular to Bayer: its pattern, its cameras' layouts and its smallest size.
#include "support/frame_rig.hpp"

// As v4l2src and pylonsrc add it. GStreamer gives ENCODED no planes, and so drops their strides.
static void add_encoded_meta(GstBuffer* buffer, const Frame& frame, int stride = 0) {
  add_video_meta(buffer, frame, std::vector<Layout>(stride != 0, {0, stride}))->format =
      GST_VIDEO_FORMAT_ENCODED;
}

// Worked out from the formula: a scene of one colour has its grey, wherever the pattern begins.
GST_START_TEST(a_red_scene_is_76_in_each_pattern) {
  FrameRig rig(__i__);
  for (const std::string format : {"rggb", "bggr", "grbg", "gbrg"}) {
    Frame frame(format, 70, 5);
    for (int i = 0; i < 70 * 5; ++i) {
      frame.planes[0].bytes[i] = format[i / 70 % 2 * 2 + i % 2] == 'r' ? 255 : 0;
    }
    expect_same(gray_rows(rig.check(frame).get(), 70, 5), Bytes(70UL * 5, 76), format);
  }
}
GST_END_TEST

GST_START_TEST(sixteen_bit_white_does_not_overflow) {
  Frame white("rggb16le", 80, 4);
  white.planes[0].bytes.assign(80UL * 4 * 2, 255);
  const Ref<GstBuffer> out = FrameRig(__i__).check(white, {{"GRAY16_LE"}});
  expect_same(frame_in(out.get(), "GRAY16_LE", 80, 4).tight(), white.tight());
}
GST_END_TEST

GST_START_TEST(each_cameras_layout_is_understood) {
  enum Meta { kNone, kWithoutStride, kWithStride };
  struct Row {
    const char* format;
    int width, stride, spare;
    Meta meta;
  };
  FrameRig rig(0);
  for (const Row& row : {Row{"rggb", 37, 40, 0, kNone},   // aravissrc and GStreamer agree...
                         {"rggb12le", 37, 76, 0, kNone},  // ...but here it is the one...
                         {"rggb12le", 37, 80, 0, kNone},  // ...or the other.
                         {"rggb12le", 38, 76, 0, kNone},
                         {"rggb12le", 37, 74, 0, kNone},
                         {"rggb12le", 36, 72, 100, kNone},  // Chunk data.
                         {"gbrg", 37, 37, 0, kWithoutStride},
                         {"gbrg", 37, 64, 0, kWithoutStride},
                         {"gbrg10le", 37, 128, 0, kWithoutStride},
                         {"gbrg", 36, 36, 100, kWithoutStride},
                         {"bggr", 37, 51, 7, kWithStride}}) {
    const Frame frame = random_frame(row.format, row.width, 7, row.stride);
    Bytes bytes = laid_out(frame, {{0, row.stride}});
    bytes.resize(row.stride * 7 + row.spare);
    Ref<GstBuffer> in = rig.stored(bytes);
    if (row.meta != kNone) {
      add_encoded_meta(in.get(), frame, row.meta == kWithStride ? row.stride : 0);
    }
    rig.prepare(frame, {});
    rig.check(std::move(in), frame, {});
    fail_unless(rig.warnings().empty());
  }
}
GST_END_TEST

GST_START_TEST(a_size_that_fits_two_layouts_gets_a_warning) {
  for (const auto& [width, size, warning] : {std::tuple{38, 80 * 7 + 9, "as if its stride were 76"},
                                             {36, 96 * 7, "as if its stride were 96"}}) {
    FrameRig rig(0);
    const Frame frame = random_frame("rggb12le", width, 7);
    Bytes bytes = default_bytes(frame);
    bytes.resize(size);
    rig.prepare(frame, {});
    rig.check(rig.stored(bytes), frame, {});
    expect_contains(rig.warnings().at(0), warning);
  }
}
GST_END_TEST

GST_START_TEST(a_bad_bayer_buffer_is_an_error) {
  FrameRig rig(0);
  const Frame frame("rggb12le", 8, 4);
  rig.prepare(frame, {});
  for (const auto& [described, stride, size, complaint] :
       {std::tuple{frame, 0, 63, "a 8x4 rggb12le frame with stride 16 needs 64 bytes"},
        {frame, 15, 64, "a row of 8 rggb12le pixels needs a stride of at least 16"},
        {Frame("rggb12le", 8, 3), 0, 64, "video meta says 8x3 rggb12le"},
        {Frame("rggb12le", 9, 4), 0, 72, "at least 18, but the input buffer's is 0"}}) {
    Ref<GstBuffer> in = rig.stored(Bytes(size));
    add_encoded_meta(in.get(), described, stride);
    rig.expect_refused(std::move(in), complaint);
  }
  rig.expect_refused(rig.buffer_for(Frame("GRAY8", 8, 4), {{0, 16}}),
                     "the caps say 8x4 rggb12le, but the input buffer's video meta says 8x4 GRAY8");
}
GST_END_TEST

GST_START_TEST(a_bayer_frame_needs_3_by_3_pixels) {
  for (const auto& [width, height] : {std::pair{2, 9}, {9, 2}}) {
    FrameRig rig(__i__);
    rig.check(random_frame("rggb", 3, 3));
    rig.prepare(Frame("rggb", width, height), {});
    expect_contains(rig.errors().at(0),
                    "a Bayer frame needs at least 3x3 pixels, but the caps say " +
                        std::to_string(width) + "x" + std::to_string(height));
    fail_unless_equals_int(rig.push(rig.stored(Bytes(64))), GST_FLOW_NOT_NEGOTIATED);
  }
}
GST_END_TEST

static const Cases kCases("bayer", kOnce, [](TCase* cases) {
  add_test_of_each_path(cases, a_red_scene_is_76_in_each_pattern);
  add_test_of_each_path(cases, sixteen_bit_white_does_not_overflow);
  tcase_add_test(cases, each_cameras_layout_is_understood);
  tcase_add_test(cases, a_size_that_fits_two_layouts_gets_a_warning);
  tcase_add_test(cases, a_bad_bayer_buffer_is_an_error);
  add_test_of_each_path(cases, a_bayer_frame_needs_3_by_3_pixels);
});
