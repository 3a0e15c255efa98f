// Which output cudatogray gives, how it is labelled, and its chroma.
#include <algorithm>

#include "support/fixed_pool.hpp"
#include "support/frame_rig.hpp"
#include "support/pipeline.hpp"

GST_START_TEST(downstream_chooses_the_format_and_the_range) {
  struct Row {
    const char* input;
    const char* accepted;
    Output output;
    const char* label;
  };
  const Output limited{"NV12", "limited"};
  for (const Row& row : {Row{"", "", {}, "1:4:0:0"},
                         {"", ",format={I420,GRAY16_LE,GRAY8}", {}, "1:4:0:0"},
                         {"", ",format=I420; video/x-raw,format=GRAY8", {}, "1:4:0:0"},
                         {"", ",format={I420,GRAY16_LE}", {"GRAY16_LE"}, "1:4:0:0"},
                         {"", ",format={Y444,I420,NV12}", limited, "bt709"},
                         {"", ",format={Y444,I420}", {"I420", "limited"}, "bt709"},
                         {"", ",colorimetry=bt601", limited, "bt601"},
                         {"", ",format=NV12,colorimetry={1:4:0:0,bt601}", limited, "bt601"},
                         {"", ",format=NV12,colorimetry=1:3:5:1", {"NV12", "full"}, "1:3:5:1"},
                         {",colorimetry=1:4:0:0", ",format=NV12", limited, "bt709"},
                         {",colorimetry=bt2100-pq", ",format=NV12", limited, "bt2100-pq"},
                         {",colorimetry=1:6:14:7", ",format=NV12", limited, "bt2100-pq"}}) {
    FrameRig rig(0, "input-range=full");
    const Frame frame = random_frame("I420_10LE", 9, 5);
    gst_harness_set_sink_caps_str(rig.harness(), (kSystemMemory + row.accepted).c_str());
    rig.negotiate(video_caps(frame.format, 9, 5) + row.input);
    rig.check(rig.stored(frame.tight()), frame, {row.output});
    gst_check_caps_equal(
        rig.output_caps().get(),
        caps_of(video_caps(row.output.format, 9, 5) + ",colorimetry=" + row.label).get());
  }
}
GST_END_TEST

GST_START_TEST(a_videoconvert_gets_yuv_if_what_follows_takes_yuv_and_no_gray) {
  struct Row {
    std::string behind;
    const char* format;
    std::uint8_t white;
  };
  for (const Row& row : {Row{"", "GRAY8", 255},
                         {",format=RGB", "GRAY8", 255},
                         {",format=GRAY16_BE", "GRAY8", 255},
                         {",format={I420,GRAY8}", "GRAY8", 255},
                         {",format=I420; video/x-raw,format=GRAY8", "GRAY8", 255},
                         {",format=RGB ! videoconvert ! video/x-raw,format=I420", "GRAY8", 255},
                         {",format={Y444,I420,NV12}", "NV12", 235},
                         {",format=I420", "I420", 235},
                         {",format=I420,colorimetry=1:4:0:0", "I420", 255},
                         {" ! videoscale ! video/x-raw,format=I420,width=16", "I420", 235},
                         {",format=YUY2", "NV12", 235},
                         {",format=Y444,colorimetry=1:4:0:0", "NV12", 255}}) {
    Ref<GstBuffer> out;
    const Pipeline pipeline("videotestsrc num-buffers=1 pattern=white ! " + video_caps("RGB", 8, 2),
                            "videoconvert ! video/x-raw" + row.behind + " ! fakesink");
    pipeline.keep_first("gray", "src", out);
    pipeline.set_state(GST_STATE_PAUSED);
    const Ref<GstCaps> caps(gst_pad_get_current_caps(pipeline.pad("gray", "src").get()));
    const char* format = gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "format");
    fail_unless(g_str_equal(format, row.format), "%s for %s", format, row.behind.c_str());
    fail_unless_equals_int(bytes_of(out.get())[0], row.white);
  }
}
GST_END_TEST

GST_START_TEST(a_tee_gets_gray_if_any_branch_keeps_it) {
  const std::string encoder = "videoconvert ! video/x-raw,format=I420 ! tee ! fakesink";
  const std::string first = "queue ! tee name=fork ! queue ! " + encoder + " fork. ! queue ! ";
  for (const auto& [second, white] : {std::pair{std::string("fakesink"), 255}, {encoder, 235}}) {
    Ref<GstBuffer> out;
    const Pipeline pipeline("videotestsrc num-buffers=1 pattern=white ! " + video_caps("RGB", 8, 2),
                            first + second);
    pipeline.keep_first("gray", "src", out);
    pipeline.run();
    fail_unless_equals_int(bytes_of(out.get())[0], white);
  }
}
GST_END_TEST

// As before an encoder that takes both kinds of memory.
GST_START_TEST(yuv_stays_in_the_inputs_memory) {
  FrameRig rig(__i__);
  const Frame frame = random_frame("NV12", 9, 5);
  gst_harness_set_sink_caps_str(
      rig.harness(), (kSystemMemory + ",format=NV12;" + kCudaMemory + ",format=NV12").c_str());
  rig.negotiate(video_caps("NV12", 9, 5, rig.path().from));
  rig.check(rig.buffer_for(frame, stacked(frame)), frame, {{"NV12", "limited"}, "limited"});
  fail_unless(memories_of(rig.output_caps().get()) == std::vector{rig.path().from});
}
GST_END_TEST

GST_START_TEST(what_downstream_draws_is_gone_in_a_frames_next_round) {
  FrameRig rig(__i__);
  for (const Output& output : kOutputs) {
    Bytes first;
    for (int round = 0; round < 4; ++round) {
      const Ref<GstBuffer> out = rig.check(random_frame("RGB", 9, 6), {output});
      first = round == 0 ? bytes_of(out.get()) : first;
      fail_unless(rig.path().to == kCudaMemory || bytes_of(out.get()) == first);  // Padding too.
      gst_buffer_memset(out.get(), 0, kCanary, first.size());
    }
  }
}
GST_END_TEST

// At these heights the second field has a row of chroma that a progressive frame lacks.
GST_START_TEST(interlaced_white_stays_white_behind_videoconvert) {
  for (const std::string format : {"NV12", "I420"}) {
    for (const int height : {2, 6, 486}) {
      Ref<GstBuffer> shown;
      const Pipeline pipeline("videotestsrc num-buffers=1 pattern=white ! " +
                                  video_caps("RGB", 8, height) + ",interlace-mode=interleaved",
                              "video/x-raw,format=" + format +
                                  " ! videoconvert ! video/x-raw,format=RGB ! fakesink name=sink");
      pipeline.keep_first("sink", "sink", shown);
      pipeline.run();
      fail_unless(std::ranges::min(bytes_of(shown.get())) >= 253, "%s at %d", format.c_str(),
                  height);
    }
  }
}
GST_END_TEST

GST_START_TEST(each_plane_of_downstreams_frame_is_written_where_it_lies) {
  const Frame frame = random_frame("RGB", 37, 5);
  const Recipe recipe{{"I420", "limited"}};
  const Frame expected = reference_frame(frame, recipe);
  const std::vector<Layout> layouts = {{100, 41}, bottom_up({3, 20}, 3), {320, 19}};
  for (const std::vector<std::size_t>& cuts : {std::vector<std::size_t>{}, {100, 320}, {90, 330}}) {
    Ref<GstBuffer> blank = buffer_of(Bytes(laid_out(expected, layouts).size(), kCanary));
    add_video_meta(blank.get(), expected, layouts);
    blank = in_pieces(blank.get(), cuts);
    FrameRig rig(0);
    rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(blank.get(), query); };
    rig.prepare(frame, recipe);
    expect_same(bytes_of(rig.convert(rig.stored(frame.tight())).get()),
                laid_out(expected, layouts));
  }
}
GST_END_TEST

GST_START_TEST(an_output_frame_without_room_for_its_chroma_is_an_error) {
  const Frame frame = random_frame("RGB", 8, 4);
  const Ref<GstBuffer> blank = buffer_of(Bytes(48));
  add_video_meta(blank.get(), Frame("NV12", 8, 4), {{0, 8}, {33, 8}});
  FrameRig rig(0);
  rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(blank.get(), query); };
  rig.prepare(frame, {{"NV12", "limited"}});
  rig.expect_refused(rig.stored(frame.tight()),
                     "in plane 1 needs 16 bytes from offset 33, but the output buffer has 48");
}
GST_END_TEST

GST_START_TEST(output_past_the_limit_is_refused) {
  Rig rig;
  gst_harness_set_sink_caps_str(rig.harness(), "video/x-raw,format=GRAY16_LE");
  rig.negotiate(video_caps("GRAY8", 40'000, 40'000));
  expect_contains(rig.errors().at(0), "40000x40000 GRAY16_LE, which has 3200000000");
  fail_unless_equals_uint64(rig.stats().device_allocations, 0);
}
GST_END_TEST

static const Cases kCases("output", kOnce, [](TCase* cases) {
  tcase_add_test(cases, downstream_chooses_the_format_and_the_range);
  tcase_add_test(cases, a_videoconvert_gets_yuv_if_what_follows_takes_yuv_and_no_gray);
  tcase_add_test(cases, a_tee_gets_gray_if_any_branch_keeps_it);
  add_test_of_each_path(cases, yuv_stays_in_the_inputs_memory);
  add_test_of_each_path(cases, what_downstream_draws_is_gone_in_a_frames_next_round);
  tcase_add_test(cases, interlaced_white_stays_white_behind_videoconvert);
  tcase_add_test(cases, each_plane_of_downstreams_frame_is_written_where_it_lies);
  tcase_add_test(cases, an_output_frame_without_room_for_its_chroma_is_an_error);
  tcase_add_test(cases, output_past_the_limit_is_refused);
});
