// `timing=true`: a message for each frame, and means in `stats`.
#include <map>

#include "support/rig.hpp"

constexpr std::array kStages = {"upload", "kernel", "download", "total"};

static void expect_no_means(const Rig& rig) {
  fail_unless_equals_uint64(rig.stat("frames-timed"), 0);
  for (const std::string stage : kStages) {
    fail_unless_equals_uint64(rig.stat(("mean-" + stage + "-time").c_str()), 0);
  }
}

GST_START_TEST(timing_is_off_by_default) {
  Rig rig;
  rig.convert(noise(33, 7));
  fail_unless(rig.messages(GST_MESSAGE_ELEMENT).empty());
  expect_no_means(rig);
}
GST_END_TEST

GST_START_TEST(each_timed_frame_posts_a_message_and_joins_the_means) {
  constexpr guint64 kTimed = 3;
  const Picture picture = noise(1283, 719);
  Rig rig;
  rig.convert(picture);
  rig.set("timing", "true");
  std::map<std::string, guint64> sums;
  for (guint64 frame = 0; frame < kTimed; ++frame) {
    Ref<GstBuffer> in = default_frame(picture);
    GST_BUFFER_PTS(in.get()) = frame * GST_SECOND;
    expect_gray(rig.convert(std::move(in)).get(), picture);

    const std::vector<Ref<GstMessage>> messages = rig.messages(GST_MESSAGE_ELEMENT);
    fail_unless_equals_int(messages.size(), 1);
    const GstStructure* times = gst_message_get_structure(messages[0].get());
    fail_unless_equals_string(gst_structure_get_name(times), "cudagray-timing");
    fail_unless_equals_uint64(uint64_field(times, "timestamp"), frame * GST_SECOND);
    for (const std::string stage : kStages) {
      const guint64 time = uint64_field(times, (stage + "-time").c_str());
      fail_unless((time > 0) == (on_cuda() || stage == "kernel" || stage == "total"), "%s",
                  stage.c_str());
      sums[stage] += time;
    }
    // Uploads follow one another, so they fit in the total even where stages overlap.
    fail_unless(uint64_field(times, on_cuda() ? "upload-time" : "kernel-time") <=
                uint64_field(times, "total-time"));
  }
  rig.set("timing", "false");
  rig.convert(picture);
  fail_unless(rig.messages(GST_MESSAGE_ELEMENT).empty());

  fail_unless_equals_uint64(rig.stat("frames-timed"), kTimed);
  for (const std::string stage : kStages) {
    fail_unless_equals_uint64(rig.stat(("mean-" + stage + "-time").c_str()), sums[stage] / kTimed);
  }
  rig.restart();
  expect_no_means(rig);
}
GST_END_TEST

GST_START_TEST(a_refused_frame_is_not_timed) {
  Rig rig("timing=true");
  rig.negotiate(noise(33, 7));
  fail_unless_equals_int(rig.push(buffer_of(Bytes(10))), GST_FLOW_ERROR);
  fail_unless(rig.messages(GST_MESSAGE_ELEMENT).empty());
  expect_no_means(rig);
}
GST_END_TEST

static const Cases kCases("timing", [](TCase* cases) {
  tcase_add_test(cases, timing_is_off_by_default);
  tcase_add_test(cases, each_timed_frame_posts_a_message_and_joins_the_means);
  tcase_add_test(cases, a_refused_frame_is_not_timed);
});
