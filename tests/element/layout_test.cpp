// Formats, strides and offsets, and buffers that do not hold what they claim.
#include "support/fixed_pool.hpp"
#include "support/rig.hpp"

GST_START_TEST(every_width_with_padded_and_odd_input_rows) {
  const std::string format = kFormats.at(__i__);
  Rig rig;
  for (int width = 1; width <= 70; ++width) {
    const Picture first = noise(width, 5);
    expect_gray(rig.convert(first, format).get(), first);

    // New pixels each time, so that a stale frame cannot pass.
    const std::size_t row = width * format.size();
    for (const Layout layout : {Layout{0, row}, {0, 512}, {3, (row + 2) | 1}, {61, row + 16}}) {
      const Picture picture = noise(width, 5, layout.offset + layout.stride);
      expect_gray(rig.convert(frame_with_meta(picture, format, layout)).get(), picture);
    }
  }
}
GST_END_TEST

GST_START_TEST(every_width_leaves_bytes_outside_the_output_rows_untouched) {
  const std::string format = kFormats.at(__i__);
  constexpr std::size_t kSpare = 600;
  Ref<GstBuffer> blank;
  Rig rig;
  rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(blank.get(), query); };
  for (int width = 1; width <= 70; ++width) {
    const std::size_t row = width;
    for (const Layout layout : {Layout{0, row}, {0, 128}, {7, (row + 2) | 1}}) {
      const Picture picture = noise(width, 5, layout.stride);
      Bytes expected = laid_out(reference_gray(picture), 5, layout);
      expected.resize(expected.size() + kSpare, kCanary);

      blank = buffer_of(Bytes(expected.size(), kCanary));
      add_video_meta(blank.get(), "GRAY8", width, 5, layout);
      gst_harness_push_upstream_event(rig.harness(), gst_event_new_reconfigure());
      expect_same(bytes_of(rig.convert(picture, format).get()), expected,
                  format + " at width " + std::to_string(width));
    }
  }
}
GST_END_TEST

GST_START_TEST(frame_taller_than_a_cuda_grid) {
  const Picture picture = noise(17, 70000);
  expect_gray(Rig().convert(picture).get(), picture);
}
GST_END_TEST

GST_START_TEST(bad_input_is_an_error_and_a_restart_recovers) {
  const Picture picture = noise(64, 8);
  constexpr std::size_t kSize = 192UL * 8;
  const auto frame = [](std::size_t size) { return buffer_of(Bytes(size)); };
  const auto with_meta = [&](const char* format, int height, Layout layout) {
    Ref<GstBuffer> buffer = frame(kSize);
    add_video_meta(buffer.get(), format, 64, height, layout);
    return buffer;
  };
  std::pair<Ref<GstBuffer>, const char*> bad_inputs[] = {
      {frame(kSize - 1), "needs 1536 bytes from offset 0, but the input buffer has 1535"},
      {frame(0), "has 0 bytes"},
      {with_meta("RGB", 8, {1, 192}), "from offset 1,"},
      {with_meta("RGB", 8, {G_MAXSIZE, 192}), "from offset "},
      {with_meta("RGB", 8, {0, G_MAXINT}), "stride 2147483647"},
      {with_meta("RGB", 8, {0, 191}), "at least 192, but the input buffer's is 191"},
      {with_meta("RGB", 8, {0, std::size_t(-192)}), "-192"},
      {with_meta("RGB", 7, {0, 192}), "says 64x7 RGB"},
      {with_meta("BGR", 8, {0, 192}), "says 64x8 BGR"},
  };

  Rig rig;
  for (auto& [buffer, complaint] : bad_inputs) {
    expect_gray(rig.convert(picture).get(), picture);
    fail_unless_equals_int(rig.push(std::move(buffer)), GST_FLOW_ERROR);
    expect_contains(rig.only_error(), complaint);
    fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
    rig.restart();
  }
}
GST_END_TEST

GST_START_TEST(short_output_buffer_is_an_error) {
  const Picture picture = noise(64, 8);
  const Ref<GstBuffer> too_short = buffer_of(Bytes(100));
  Rig rig;
  rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(too_short.get(), query); };
  rig.negotiate(picture);
  fail_unless_equals_int(rig.push(default_frame(picture)), GST_FLOW_ERROR);
  expect_contains(rig.only_error(), "the output buffer has 100 bytes");
}
GST_END_TEST

static const Cases kCases("layout", [](TCase* cases) {
  tcase_add_loop_test(cases, every_width_with_padded_and_odd_input_rows, 0, kFormats.size());
  tcase_add_loop_test(cases, every_width_leaves_bytes_outside_the_output_rows_untouched, 0,
                      kFormats.size());
  tcase_add_test(cases, frame_taller_than_a_cuda_grid);
  tcase_add_test(cases, bad_input_is_an_error_and_a_restart_recovers);
  tcase_add_test(cases, short_output_buffer_is_an_error);
});
