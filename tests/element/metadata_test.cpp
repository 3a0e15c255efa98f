// What travels with a frame: times, flags, metas and QoS.
#include "support/rig.hpp"

GST_START_TEST(times_and_flags_carry_over) {
  constexpr guint kFlags = guint{GST_BUFFER_FLAG_DISCONT} | GST_BUFFER_FLAG_MARKER |
                           GST_BUFFER_FLAG_GAP | GST_VIDEO_BUFFER_FLAG_TFF;
  const Picture picture = noise(8, 8);
  Ref<GstBuffer> in = default_frame(picture);
  in->pts = 5 * GST_SECOND;
  in->dts = 4 * GST_SECOND;
  in->duration = 40 * GST_MSECOND;
  in->offset = 125;
  GST_BUFFER_FLAGS(in.get()) |= kFlags;

  Rig rig;
  rig.negotiate(picture);
  const Ref<GstBuffer> out = rig.convert(std::move(in));
  fail_unless_equals_uint64(out->pts, 5 * GST_SECOND);
  fail_unless_equals_uint64(out->dts, 4 * GST_SECOND);
  fail_unless_equals_uint64(out->duration, 40 * GST_MSECOND);
  fail_unless_equals_uint64(out->offset, 125);
  fail_unless_equals_int(GST_BUFFER_FLAGS(out.get()) & kFlags, kFlags);
}
GST_END_TEST

GST_START_TEST(only_metas_that_still_hold_carry_over) {
  const gchar* color_tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_COLORSPACE_STR, nullptr};
  register_meta("ColorHistogram", color_tags);
  const Ref<GstCaps> clock(gst_caps_new_empty_simple("timestamp/x-ptp"));

  const Picture picture = noise(8, 8);
  Ref<GstBuffer> in = frame_with_meta(picture, usual_format(), {4, 32});
  gst_buffer_add_video_region_of_interest_meta(in.get(), "tag", 1, 2, 3, 4);
  gst_buffer_add_reference_timestamp_meta(in.get(), clock.get(), 77, GST_CLOCK_TIME_NONE);
  gst_buffer_add_custom_meta(in.get(), "ColorHistogram");

  Rig rig;
  rig.negotiate(picture);
  Ref<GstBuffer> out = rig.convert(std::move(in));
  const auto* region = gst_buffer_get_video_region_of_interest_meta(out.get());
  fail_unless(region && region->x == 1 && region->y == 2 && region->w == 3 && region->h == 4);
  const auto* reference = gst_buffer_get_reference_timestamp_meta(out.get(), clock.get());
  fail_unless(reference && reference->timestamp == 77);
  fail_if(gst_buffer_get_custom_meta(out.get(), "ColorHistogram"));
  fail_if(gst_buffer_get_video_meta(out.get()));

  // The pool's next use of that buffer starts clean.
  out.reset();
  fail_if(gst_buffer_get_video_region_of_interest_meta(rig.convert(picture).get()));
}
GST_END_TEST

GST_START_TEST(late_frames_are_dropped) {
  const Picture picture = noise(8, 8);
  const auto frame_at = [&](GstClockTime time) {
    Ref<GstBuffer> frame = default_frame(picture);
    frame->pts = time;
    return frame;
  };
  Rig rig;
  rig.negotiate(picture);
  gst_harness_push_upstream_event(rig.harness(),
                                  gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2.0, GST_SECOND, 0));

  fail_unless_equals_int(rig.push(frame_at(GST_SECOND / 2)), GST_FLOW_OK);
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
  fail_unless_equals_int(rig.messages(GST_MESSAGE_QOS).size(), 1);

  expect_gray(rig.convert(frame_at(5 * GST_SECOND)).get(), picture);
  fail_unless_equals_uint64(rig.stats().frames_converted, 1);
}
GST_END_TEST

static const Cases kCases("metadata", [](TCase* cases) {
  tcase_add_test(cases, times_and_flags_carry_over);
  tcase_add_test(cases, only_metas_that_still_hold_carry_over);
  tcase_add_test(cases, late_frames_are_dropped);
});
