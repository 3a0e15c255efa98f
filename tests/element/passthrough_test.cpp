// Grey that needs no change.
#include "support/frame_rig.hpp"
#include "support/pipeline.hpp"

namespace {

void take_video_meta(GstQuery* query) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
}

// Checks the pixels too.
bool passes(FrameRig& rig, const Ref<GstBuffer>& in, const Frame& frame,
            const Recipe& recipe = {}) {
  rig.prepare(frame, recipe);
  return gst_buffer_peek_memory(rig.check(again(in), frame, recipe).get(), 0) ==
         gst_buffer_peek_memory(in.get(), 0);
}

}  // namespace

GST_START_TEST(grey_passes_while_its_levels_and_its_kind_of_memory_stay) {
  const Output deep{"GRAY16_LE"};
  FrameRig rig(__i__);
  for (const auto& [format, recipe, unchanged] :
       {std::tuple{"GRAY8", Recipe{}, true},
        {"GRAY8", {.range = "limited"}, false},
        {"GRAY8", {.significant_bits = 12}, true},
        {"GRAY8", {deep}, false},
        {"GRAY16_LE", {deep}, true},
        {"GRAY16_LE", {.output = deep, .significant_bits = 12}, false},
        {"GRAY16_LE", {.output = deep, .significant_bits = 16}, true},
        {"GRAY16_BE", {deep}, false},
        {"rggb", {}, false},
        {"NV12", {{"NV12", "full"}}, false}}) {
    const Frame frame = random_frame(format, 36, 5);
    rig.prepare(frame, recipe);
    fail_unless(passes(rig, rig.buffer_for(frame, stacked(frame)), frame, recipe) ==
                    (unchanged && rig.path().from == rig.path().to),
                "%s", describe(frame, recipe).c_str());
  }
  fail_unless_equals_uint64(rig.stats().frames_converted, 10);
}
GST_END_TEST

GST_START_TEST(it_passes_only_in_a_layout_that_downstream_takes) {
  const Frame frame = random_frame("GRAY8", 37, 5);
  const Frame larger = random_frame("GRAY8", 40, 6);
  Bytes with_spare = default_bytes(frame);
  with_spare.push_back(0);
  for (const bool takes_meta : {false, true}) {
    FrameRig rig(0);
    rig.downstream_allocation = takes_meta ? take_video_meta : [](GstQuery*) {};
    fail_unless(passes(rig, rig.stored(default_bytes(frame)), frame));
    fail_unless(passes(rig, rig.stored(frame.tight()), frame) == takes_meta);
    fail_unless(passes(rig, rig.buffer_for(frame, {{3, 64}}), frame) == takes_meta);
    fail_if(passes(rig, rig.stored(with_spare), frame));
    fail_if(passes(rig, rig.buffer_for(frame, {bottom_up({0, 40}, 5)}), frame));
    const Ref<GstBuffer> cropped = rig.buffer_for(larger, stacked(larger));
    fail_if(passes(rig, cropped, part_of(larger, 0, 0, 37, 5)));
    add_crop_meta(cropped.get(), 2, 1, 37, 5);
    fail_if(passes(rig, cropped, part_of(larger, 2, 1, 37, 5)));
    rig.expect_refused(rig.stored(Bytes(100)), "the input buffer has 100 bytes");
  }
}
GST_END_TEST

GST_START_TEST(a_downstream_with_memory_of_its_own_gets_a_copy) {
  const Frame frame = random_frame("GRAY8", 36, 5);
  const Ref<GstBufferPool> pool = aligned_pool(36, 5, 64);
  FrameRig rig(0);
  rig.downstream_allocation = [&](GstQuery* query) {
    take_video_meta(query);
    gst_query_add_allocation_pool(query, pool.get(), 64 * 5, 0, 0);
  };
  fail_if(passes(rig, rig.stored(frame.tight()), frame));
}
GST_END_TEST

// A camera with a fixed number of frames would otherwise stall.
GST_START_TEST(upstream_learns_how_many_of_its_frames_downstream_holds) {
  for (const auto& [format, held] : {std::pair{"GRAY8", 5U}, {"GRAY16_LE", 0U}}) {
    Rig rig;
    rig.downstream_allocation = [](GstQuery* query) {
      gst_query_add_allocation_pool(query, nullptr, 0, 5, 0);
    };
    rig.negotiate(video_caps(format, 8, 8));
    const Ref<GstQuery> query(
        gst_query_new_allocation(caps_of(video_caps(format, 8, 8)).get(), TRUE));
    fail_unless(gst_pad_peer_query(rig.harness()->srcpad, query.get()));
    guint least = 0;
    gst_query_parse_nth_allocation_pool(query.get(), 0, nullptr, nullptr, &least, nullptr);
    fail_unless_equals_int(least, held);
  }
}
GST_END_TEST

GST_START_TEST(a_grey_source_passes_in_a_playing_pipeline) {
  const auto [in, out] =
      run_between("videotestsrc num-buffers=3 ! " + video_caps("GRAY8", 321, 241),
                  "videoconvert ! video/x-raw,format=RGB ! fakesink");
  fail_unless(in == out);
}
GST_END_TEST

static const Cases kCases("passthrough", kOnce, [](TCase* cases) {
  add_test_of_each_path(cases, grey_passes_while_its_levels_and_its_kind_of_memory_stay);
  tcase_add_test(cases, it_passes_only_in_a_layout_that_downstream_takes);
  tcase_add_test(cases, a_downstream_with_memory_of_its_own_gets_a_copy);
  tcase_add_test(cases, upstream_learns_how_many_of_its_frames_downstream_holds);
  tcase_add_test(cases, a_grey_source_passes_in_a_playing_pipeline);
});
