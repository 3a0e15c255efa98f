// The grey values of RGB.
#include <gst/controller/controller.h>

#include "support/rig.hpp"

GST_START_TEST(every_color_matches_the_reference) {
  const std::string method = kMethods.at(__i__);
  const Picture picture = all_colors();
  expect_gray(Rig("method=" + method).convert(picture).get(), picture, method);
}
GST_END_TEST

GST_START_TEST(videoconvert_method_equals_the_real_element) {
  const Picture picture = all_colors();
  GstHarness* stock = gst_harness_new("videoconvert");
  gst_harness_set_caps_str(stock, video_caps("RGB", 4096, 4096).c_str(),
                           video_caps("GRAY8", 4096, 4096).c_str());
  const Ref<GstBuffer> expected(gst_harness_push_and_pull(stock, default_frame(picture).release()));
  gst_harness_teardown(stock);

  expect_same(bytes_of(Rig("method=videoconvert").convert(picture).get()),
              bytes_of(expected.get()));
}
GST_END_TEST

GST_START_TEST(average_of_six_known_pixels) {
  const Picture picture{
      3, 2, {{255, 0, 0}, {0, 255, 0}, {0, 0, 255}, {0, 0, 0}, {255, 255, 255}, {10, 20, 30}}};
  expect_same(gray_rows(Rig("method=average").convert(picture).get(), 3, 2),
              {85, 85, 85, 0, 255, 20});
}
GST_END_TEST

GST_START_TEST(odd_sized_picture_matches_the_reference) {
  Picture picture{1003, 769, {}};
  for (int i = 0; i < 1003 * 769; ++i) {
    picture.pixels.push_back(
        {std::uint8_t(17 * i + 3), std::uint8_t(29 * i + 7), std::uint8_t(43 * i + 11)});
  }
  const std::string method = kMethods.at(__i__);
  expect_gray(Rig("method=" + method).convert(picture).get(), picture, method);
}
GST_END_TEST

GST_START_TEST(method_starts_as_bt601_and_changes_while_playing) {
  const Picture picture = noise(37, 5);
  Rig rig;
  expect_gray(rig.convert(picture).get(), picture, "bt601");
  for (const char* method : kMethods) {
    rig.set("method", method);
    expect_gray(rig.convert(default_frame(picture)).get(), picture, method);
  }
}
GST_END_TEST

GST_START_TEST(method_follows_a_control_source) {
  const Picture picture = noise(37, 5);
  Rig rig;
  const Ref<GstControlSource> source(gst_interpolation_control_source_new());
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), 0, 0.0);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), GST_SECOND, 1.0);
  gst_object_add_control_binding(
      GST_OBJECT(rig.get()),
      gst_direct_control_binding_new(GST_OBJECT(rig.get()), "method", source.get()));

  rig.negotiate(picture);
  for (const auto& [time, method] : {std::pair{0, kMethods.front()}, {1, kMethods.back()}}) {
    Ref<GstBuffer> frame = default_frame(picture);
    GST_BUFFER_PTS(frame.get()) = time * GST_SECOND;
    expect_gray(rig.convert(std::move(frame)).get(), picture, method);
  }
}
GST_END_TEST

GST_START_TEST(cudargbtogray_ignores_the_range_in_the_caps) {
  const Picture picture = noise(37, 5);
  Rig rig;
  rig.negotiate(video_caps("RGB", 37, 5) + ",colorimetry=2:1:0:0");
  expect_gray(rig.convert(default_frame(picture)).get(), picture);
}
GST_END_TEST

static const Cases kCases("pixels", kRgbElements, [](TCase* cases) {
  tcase_add_loop_test(cases, every_color_matches_the_reference, 0, kMethods.size());
  tcase_add_test(cases, videoconvert_method_equals_the_real_element);
  tcase_add_test(cases, average_of_six_known_pixels);
  tcase_add_loop_test(cases, odd_sized_picture_matches_the_reference, 0, kMethods.size());
  tcase_add_test(cases, method_starts_as_bt601_and_changes_while_playing);
  tcase_add_test(cases, method_follows_a_control_source);
  if (!testing_cudatogray) {
    tcase_add_test(cases, cudargbtogray_ignores_the_range_in_the_caps);
  }
});
