// Formats, strides and offsets, at every small width.
#include "support/fixed_pool.hpp"
#include "support/rig.hpp"

GST_START_TEST(every_width_with_padded_and_odd_input_rows) {
  const std::string format = formats().at(__i__);
  Rig rig;
  for (int width = 1; width <= 70; ++width) {
    const Picture first = noise(width, 5);
    expect_gray(rig.convert(first, format).get(), first);

    // New pixels each time, so that a stale frame cannot pass.
    const std::ptrdiff_t row = width * pixel_size(format);
    for (const Layout layout : {Layout{0, row},
                                {0, 512},
                                {3, (row + 2) | 1},
                                {61, row + 16},
                                bottom_up({0, row}, 5),
                                bottom_up({16, 512}, 5)}) {
      const Picture picture = noise(width, 5, layout.offset + layout.stride);
      expect_gray(rig.convert(frame_with_meta(picture, format, layout)).get(), picture);
    }
  }
}
GST_END_TEST

GST_START_TEST(every_width_leaves_bytes_outside_the_output_rows_untouched) {
  const std::string format = formats().at(__i__);
  constexpr std::size_t kSpare = 600;
  Ref<GstBuffer> blank;
  Rig rig;
  rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(blank.get(), query); };
  for (int width = 1; width <= 70; ++width) {
    const std::ptrdiff_t row = width;
    for (const Layout layout : {Layout{0, row},
                                {0, 128},
                                {7, (row + 2) | 1},
                                bottom_up({0, 128}, 5),
                                bottom_up({7, row}, 5)}) {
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

static const Cases kStrideCases("strides", kEveryElement, [](TCase* cases) {
  tcase_add_loop_test(cases, every_width_with_padded_and_odd_input_rows, 0, int(formats().size()));
});

static const Cases kCases("layout", [](TCase* cases) {
  tcase_add_loop_test(cases, every_width_leaves_bytes_outside_the_output_rows_untouched, 0,
                      int(formats().size()));
  tcase_add_test(cases, frame_taller_than_a_cuda_grid);
});
