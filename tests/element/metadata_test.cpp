// What travels with a frame: times, flags, metas and QoS.
#include "support/memory_paths.hpp"
#include "support/pipeline.hpp"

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

static Ref<GstBuffer> empty_gap(GstClockTime time, GstClockTime duration) {
  Ref<GstBuffer> gap(gst_buffer_new());
  gap->pts = time;
  gap->duration = duration;
  GST_BUFFER_FLAG_SET(gap.get(), GST_BUFFER_FLAG_GAP);
  return gap;
}

GST_START_TEST(an_empty_gap_buffer_becomes_a_gap_event) {
  const Picture picture = noise(8, 8);
  PathRig rig(__i__);
  rig.negotiate_for(picture);
  const auto expect_gap = [&](GstClockTime time, GstClockTime expected) {
    fail_unless_equals_int(rig.push(empty_gap(time, 40)), GST_FLOW_OK);
    fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
    std::vector<std::pair<GstClockTime, GstClockTime>> gaps;
    while (GstEvent* event = gst_harness_try_pull_event(rig.harness())) {
      if (event->type == GST_EVENT_GAP) {
        auto& [begin, duration] = gaps.emplace_back();
        gst_event_parse_gap(event, &begin, &duration);
      }
      gst_event_unref(event);
    }
    fail_unless(gaps.size() == 1 && gaps[0].first == expected && gaps[0].second == 40);
  };
  // One without a time begins where the last gap or frame ended.
  expect_gap(GST_SECOND, GST_SECOND);
  expect_gap(GST_CLOCK_TIME_NONE, GST_SECOND + 40);
  Ref<GstBuffer> frame = rig.frame_of(picture);
  frame->pts = 2 * GST_SECOND;
  frame->duration = GST_SECOND;
  expect_gray(rig.convert(std::move(frame)).get(), picture);
  expect_gap(GST_CLOCK_TIME_NONE, 3 * GST_SECOND);
  fail_unless_equals_uint64(rig.stats().frames_converted, 1);

  gst_pad_unlink(rig.pad("src").get(), rig.harness()->sinkpad);
  fail_unless_equals_int(rig.push(empty_gap(4 * GST_SECOND, 40)), GST_FLOW_NOT_LINKED);
}
GST_END_TEST

GST_START_TEST(a_pipeline_plays_on_through_gaps) {
  const Picture picture = noise(8, 8);
  for (const std::string format : {"time", "bytes"}) {
    Ref<GstBuffer> out;
    const Pipeline pipeline(
        "appsrc name=source format=" + format + " caps=" + video_caps(usual_format(), 8, 8),
        "videoconvert ! video/x-raw,format=RGB ! queue ! fakesink sync=true");
    pipeline.keep_first("gray", "src", out);
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    GstFlowReturn flow = GST_FLOW_OK;
    for (const Ref<GstBuffer>& buffer : {empty_gap(0, GST_MSECOND), default_frame(picture),
                                         empty_gap(GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE)}) {
      g_signal_emit_by_name(pipeline.element("source").get(), "push-buffer", buffer.get(), &flow);
    }
    g_signal_emit_by_name(pipeline.element("source").get(), "end-of-stream", &flow);
    pipeline.wait_for_eos();
    expect_gray(out.get(), picture);
  }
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
  add_test_of_each_path(cases, an_empty_gap_buffer_becomes_a_gap_event);
  tcase_add_test(cases, a_pipeline_plays_on_through_gaps);
  tcase_add_test(cases, only_metas_that_still_hold_carry_over);
  tcase_add_test(cases, late_frames_are_dropped);
});
