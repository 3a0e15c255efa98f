// Long use leaves memory and threads where they were.
#include "support/memory_paths.hpp"
#include "support/usage.hpp"

// The first turns fill caches and load code, so they come before the first measurement.
template <typename Turn>
static void expect_flat(PathRig& rig, int turns, Turn turn) {
  const auto run = [&](int count) {
    for (int i = 0; i < count; ++i) {
      turn(i);
      // The harness and the bus would keep these for the test to read.
      while (GstEvent* event = gst_harness_try_pull_event(rig.harness())) {
        gst_event_unref(event);
      }
      while (GstEvent* event = gst_harness_try_pull_upstream_event(rig.harness())) {
        gst_event_unref(event);
      }
      rig.discard_messages();
    }
    return settled_usage();
  };
  const Usage before = run(20);
  Usage after = run(turns);
  // A pool's thread that has yet to run has no name to be known by. A leaked one outlasts this.
  for (int look = 0; look < 500 && after.threads > before.threads; ++look) {
    g_usleep(10'000);
    after = settled_usage();
  }
  g_print("%d turns: heap %+ld, resident %+ld, device %+ld bytes; threads %+ld\n", turns,
          after.heap - before.heap, after.resident - before.resident, after.device - before.device,
          after.threads - before.threads);
  fail_unless(after.heap - before.heap < 256L << 10);
  fail_unless(after.resident - before.resident < 16L << 20);
  fail_unless(after.device - before.device <= 2L << 20);  // The driver's step.
  fail_unless(after.threads <= before.threads);
}

// Large enough for helper threads, and for one leaked frame in ten to show.
static constexpr int kWidth = 501;
static constexpr int kHeight = 360;

GST_START_TEST(five_hundred_starts_and_stops) {
  PathRig rig(__i__, "n-threads=3");
  const Picture picture = noise(kWidth, kHeight);
  const Bytes expected = reference_gray(picture);
  const Ref<GstBuffer> in = rig.frame_of(picture);
  expect_flat(rig, 500, [&](int) {
    rig.restart();
    rig.negotiate_for(picture);
    expect_same(gray_rows(rig.convert(again(in)).get(), kWidth, kHeight), expected);
  });
}
GST_END_TEST

GST_START_TEST(a_thousand_renegotiations) {
  PathRig rig(__i__, "n-threads=3");
  const std::array pictures = {noise(kWidth, kHeight), noise(kHeight / 4, kWidth / 4)};
  const std::array expected = {reference_gray(pictures[0]), reference_gray(pictures[1])};
  const std::array frames = {rig.frame_of(pictures[0], formats()[0]),
                             rig.frame_of(pictures[1], formats()[1])};
  expect_flat(rig, 1000, [&](int turn) {
    const int which = turn % 2;
    const Picture& picture = pictures[which];
    rig.negotiate_for(picture, formats()[which]);
    const Ref<GstBuffer> out = rig.convert(again(frames[which]));
    expect_same(gray_rows(out.get(), picture.width, picture.height), expected[which]);
  });
}
GST_END_TEST

GST_START_TEST(a_hundred_thousand_frames) {
  PathRig rig(__i__);
  const Picture picture = noise(16, 8);
  const Ref<GstBuffer> in = rig.frame_of(picture);
  rig.negotiate_for(picture);
  // check logs each assertion to a file, so most frames go without one.
  expect_flat(rig, 1000, [&](int turn) {
    rig.set("timing", turn % 4 == 0 ? "true" : "false");
    for (int frame = 1; frame < 100; ++frame) {
      rig.push(again(in));
      const Ref<GstBuffer> out(gst_harness_try_pull(rig.harness()));
    }
    expect_gray(rig.convert(again(in)).get(), picture);
  });
  fail_unless_equals_uint64(rig.stats().frames_converted, 102'000);
}
GST_END_TEST

static const Cases kCases("endurance", kOnce, [](TCase* cases) {
  add_test_of_each_path(cases, five_hundred_starts_and_stops);
  add_test_of_each_path(cases, a_thousand_renegotiations);
  add_test_of_each_path(cases, a_hundred_thousand_frames);
});
