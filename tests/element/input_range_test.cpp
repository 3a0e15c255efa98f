// cudatogray's `input-range`, and the caps' range for RGB.
#include <gst/controller/controller.h>

#include <set>
#include <thread>

#include "support/memory_paths.hpp"

// The values that the read step gives, in that range.
static Bytes gray_in(const std::string& range, const Picture& picture) {
  return leveled(reference_gray(picture, rgb_or_yuv("bt601", "full")), range);
}

static Bytes converted(PathRig& rig, Ref<GstBuffer> in, const Picture& picture) {
  return gray_rows(rig.convert(std::move(in)).get(), picture.width, picture.height);
}

GST_START_TEST(the_property_comes_first_then_the_caps_then_the_format) {
  const char* usual = rgb_or_yuv("full", "limited");
  PathRig rig(__i__);
  unsigned seed = 0;
  for (const auto& [colorimetry, stated] : {std::pair{"", usual},
                                            {",colorimetry=sRGB", "full"},
                                            {",colorimetry=bt709", "limited"},
                                            {",colorimetry=1:4:0:0", "full"},
                                            {",colorimetry=2:1:7:1", "limited"},  // RGB matrix.
                                            {",colorimetry=2:0:0:0", "limited"},  // No matrix.
                                            {",colorimetry=0:1:7:1", usual},      // No range.
                                            {",colorimetry=nonsense", usual}}) {
    for (const std::string chosen : {"auto", "full", "limited"}) {
      const Picture picture = noise(67, 9, ++seed);
      rig.set("input-range", chosen.c_str());
      rig.negotiate(video_caps(usual_format(), 67, 9, rig.path().from) + colorimetry);
      expect_same(converted(rig, rig.frame_of(picture), picture),
                  gray_in(chosen == "auto" ? stated : chosen, picture), chosen + colorimetry);
    }
  }
}
GST_END_TEST

// On a device frame, the odd offset makes the kernel take single pixels in place of groups.
GST_START_TEST(every_value_of_every_format_in_either_range) {
  PathRig rig(__i__);
  for (const std::string& format : rig.formats()) {
    LumaRamp ramp = luma_ramp(format);
    if (testing_rgb) {  // Neutral colours, whose grey is their value.
      Picture grays{ramp.width, ramp.height, {}};
      for (const std::uint8_t value : ramp.luma) {
        grays.pixels.push_back({value, value, value});
      }
      ramp.bytes = packed(grays, format);
    }
    rig.negotiate(video_caps(format, ramp.width, ramp.height, rig.path().from));
    for (const char* range : kRanges) {
      rig.set("input-range", range);
      for (const std::size_t offset : {0, 1}) {
        const Layout layout{offset, ramp.width * pixel_size(format)};
        Ref<GstBuffer> in = rig.stored(laid_out(ramp.bytes, ramp.height, layout));
        add_video_meta(in.get(), format, ramp.width, ramp.height, layout);
        expect_same(gray_rows(rig.convert(std::move(in)).get(), ramp.width, ramp.height),
                    ramp.gray(range), format + " " + range);
      }
    }
  }
}
GST_END_TEST

// Levelled first, this colour would clip to (255, 0, 0) and give 76 and 85.
GST_START_TEST(rgb_is_weighted_and_then_leveled) {
  for (const auto& [method, gray] : {std::pair<std::string, int>{"bt601", 70}, {"average", 80}}) {
    Rig rig("input-range=limited method=" + method);
    expect_same(bytes_of(rig.convert(plain(4, 1, {255, 0, 0})).get()), Bytes(4, gray));
  }
}
GST_END_TEST

GST_START_TEST(a_change_from_another_thread_splits_no_frame_and_allocates_nothing) {
  const Picture picture = noise(1283, 719);  // Several bands, and several chunks.
  const std::array expected = {gray_in(kRanges[0], picture), gray_in(kRanges[1], picture)};
  PathRig rig(__i__, "n-threads=3");
  rig.negotiate_for(picture);
  const guint64 allocations = rig.stats().device_allocations;
  const Ref<GstBuffer> in = rig.frame_of(picture);
  const std::jthread application([&](const std::stop_token& stop) {
    for (int turn = 0; !stop.stop_requested(); ++turn) {
      rig.set("input-range", kRanges[turn % 2]);
      g_usleep(20);
    }
  });
  for (std::set<bool> seen; seen.size() < 2;) {
    const Bytes gray = converted(rig, again(in), picture);
    fail_unless(gray == expected[0] || gray == expected[1]);
    seen.insert(gray == expected[0]);
  }
  fail_unless_equals_uint64(rig.stats().device_allocations, allocations);
}
GST_END_TEST

GST_START_TEST(input_range_follows_a_control_source) {
  const Picture picture = noise(37, 5);
  PathRig rig(0);
  const Ref<GstControlSource> source(gst_interpolation_control_source_new());
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), 0, 0.5);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), GST_SECOND, 1.0);
  gst_object_add_control_binding(
      GST_OBJECT(rig.get()),
      gst_direct_control_binding_new(GST_OBJECT(rig.get()), "input-range", source.get()));
  rig.negotiate(picture);
  for (const auto& [time, range] : {std::pair{0, "full"}, {1, "limited"}}) {
    Ref<GstBuffer> frame = default_frame(picture);
    GST_BUFFER_PTS(frame.get()) = time * GST_SECOND;
    expect_same(converted(rig, std::move(frame), picture), gray_in(range, picture));
  }
}
GST_END_TEST

static const Cases kCases("input-range", [](TCase* cases) {
  add_test_of_each_path(cases, the_property_comes_first_then_the_caps_then_the_format);
  add_test_of_each_path(cases, every_value_of_every_format_in_either_range);
  add_test_of_each_path(cases, a_change_from_another_thread_splits_no_frame_and_allocates_nothing);
  tcase_add_test(cases, input_range_follows_a_control_source);
  if (testing_rgb) {
    tcase_add_test(cases, rgb_is_weighted_and_then_leveled);
  }
});
