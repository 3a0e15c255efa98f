// Caps: what is offered, carried over, changed and refused.
#include <algorithm>
#include <map>

#include "support/pipeline.hpp"
#include "support/rig.hpp"

GST_START_TEST(sink_offers_its_formats_in_order) {
  const Rig rig;
  const Ref<GstCaps> caps(gst_pad_peer_query_caps(rig.harness()->srcpad, nullptr));
  fail_if(gst_caps_is_empty(caps.get()));
  std::map<std::string, std::vector<std::string>> offered;  // By the caps' features.
  for (guint i = 0; i < gst_caps_get_size(caps.get()); ++i) {
    g_autofree gchar* features = gst_caps_features_to_string(gst_caps_get_features(caps.get(), i));
    std::ranges::copy(formats_in(caps.get(), i), std::back_inserter(offered[features]));
  }
  for (const auto& [features, names] : offered) {
    fail_unless(names == offered_formats(element_name(), features.starts_with("memory:CUDA")));
  }
}
GST_END_TEST

GST_START_TEST(cuda_memory_is_offered_last_and_only_on_the_gpu) {
  std::vector expected = {kSystemMemory};
  if (on_cuda() && HAVE_CUDA_MEMORY) {
    expected.push_back(kCudaMemory);
  }
  for (const char* pad : {"sink", "src"}) {
    fail_unless(Element().offered_memories(pad) == expected);
    fail_unless(Rig().offered_memories(pad) == expected);
    fail_unless(Element("backend=cpu").offered_memories(pad) == std::vector{kSystemMemory});
    fail_unless(Rig("backend=cpu").offered_memories(pad) == std::vector{kSystemMemory});
  }

  // This is how cudadownload asks. It would stop downloading if it got its own order back.
  const Rig rig;
  const Ref<GstCaps> filter = caps_of(kCudaMemory + ";" + kSystemMemory);
  const Ref<GstCaps> answer(gst_pad_peer_query_caps(rig.harness()->srcpad, filter.get()));
  fail_unless(memories_of(answer.get()) == expected);

  rig.set("backend", on_cuda() ? "cpu" : "cuda");  // Takes effect at the next start.
  fail_unless(rig.offered_memories("sink") == expected);
}
GST_END_TEST

GST_START_TEST(a_downstream_with_a_choice_gets_the_same_system_caps) {
  const Ref<GstCaps> expected = caps_of(video_caps("GRAY8", 6, 4) + ",colorimetry=1:4:0:0");
  for (const char* accepted :
       {"ANY", "video/x-raw(ANY)", "video/x-raw(memory:CUDAMemory); video/x-raw"}) {
    Rig rig;
    gst_harness_set_sink_caps_str(rig.harness(), accepted);
    rig.convert(noise(6, 4));
    gst_check_caps_equal(rig.output_caps().get(), expected.get());
  }

  // Applications link the source pad once they have seen its caps.
  const Rig rig;
  gst_pad_unlink(rig.pad("src").get(), rig.harness()->sinkpad);
  rig.negotiate(noise(6, 4));
  const Ref<GstCaps> unlinked(gst_pad_get_current_caps(rig.pad("src").get()));
  gst_check_caps_equal(unlinked.get(), expected.get());
}
GST_END_TEST

GST_START_TEST(downstream_fills_in_a_missing_frame_rate) {
  Rig rig;
  gst_harness_set_sink_caps_str(rig.harness(), "video/x-raw,framerate=25/1");
  rig.negotiate("video/x-raw,width=6,height=4,format=" + usual_format());
  rig.convert(default_frame(noise(6, 4)));
  GstVideoInfo info;
  fail_unless(gst_video_info_from_caps(&info, rig.output_caps().get()));
  fail_unless_equals_int(info.fps_n, 25);
}
GST_END_TEST

GST_START_TEST(a_sink_may_name_a_field_that_the_source_leaves_out) {
  const Picture picture = noise(8, 4);
  for (const auto& [named, added] :
       {std::pair<std::string, std::string>{"pixel-aspect-ratio=1/1", "pixel-aspect-ratio=1/1"},
        {"interlace-mode=progressive", "interlace-mode=progressive"},
        {"pixel-aspect-ratio=4/3,chroma-site=none", "pixel-aspect-ratio=4/3,chroma-site=none"},
        {"pixel-aspect-ratio=[1/9,9/1]", "pixel-aspect-ratio=1/1"},
        {"interlace-mode={mixed,progressive}", "interlace-mode=progressive"},
        {"multiview-mode={left,mono}", "multiview-mode=mono"},
        {"interlace-mode=mixed;video/x-raw,interlace-mode=progressive",
         "interlace-mode=progressive"}}) {
    for (const char* between : {"", "queue ! ", "video/x-raw ! "}) {
      Ref<GstBuffer> out;
      const Pipeline pipeline(
          "appsrc name=source caps=" + video_caps(usual_format(), 8, 4),
          between + ("appsink caps=\"video/x-raw,format=GRAY8," + named + "\""));
      pipeline.keep_first("gray", "src", out);
      gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
      GstFlowReturn flow = GST_FLOW_OK;
      g_signal_emit_by_name(pipeline.element("source").get(), "push-buffer",
                            default_frame(picture).get(), &flow);
      pipeline.wait_for(GST_MESSAGE_ASYNC_DONE);
      expect_gray(out.get(), picture);
      const Ref<GstCaps> caps(gst_pad_get_current_caps(pipeline.pad("gray", "src").get()));
      gst_check_caps_equal(
          caps.get(), caps_of(video_caps("GRAY8", 8, 4) + ",colorimetry=1:4:0:0," + added).get());
    }
  }
}
GST_END_TEST

GST_START_TEST(geometry_and_rate_carry_over) {
  const std::string kept =
      "video/x-raw,width=6,height=4,framerate=24000/1001,pixel-aspect-ratio=16/15,"
      "interlace-mode=interleaved";
  Rig rig;
  rig.negotiate(kept +
                rgb_or_yuv(",format=BGRx,colorimetry=sRGB", ",format=YUY2,colorimetry=bt709") +
                ",chroma-site=mpeg2");
  rig.convert(default_frame(noise(6, 4), rgb_or_yuv("BGRx", "YUY2")));
  const Ref<GstCaps> expected = caps_of(kept + ",format=GRAY8,colorimetry=1:4:0:0");
  gst_check_caps_equal(rig.output_caps().get(), expected.get());
}
GST_END_TEST

GST_START_TEST(downstream_size_reaches_upstream) {
  const Rig rig;
  gst_harness_set_sink_caps_str(rig.harness(), "video/x-raw,format=GRAY8,width=123");
  const Ref<GstCaps> caps(gst_pad_peer_query_caps(rig.harness()->srcpad, nullptr));
  int width = 0;
  gst_structure_get_int(gst_caps_get_structure(caps.get(), 0), "width", &width);
  fail_unless_equals_int(width, 123);
}
GST_END_TEST

GST_START_TEST(a_later_videoconvert_keeps_black_and_white) {
  const Picture picture{4, 1, {{0, 0, 0}, {255, 255, 255}, {0, 0, 0}, {255, 255, 255}}};
  Rig rig;
  Ref<GstBuffer> gray = rig.convert(picture);

  GstHarness* stock = gst_harness_new("videoconvert");
  gst_harness_set_caps(stock, rig.output_caps().release(),
                       caps_of(video_caps("RGB", 4, 1)).release());
  const Ref<GstBuffer> rgb(gst_harness_push_and_pull(stock, gray.release()));
  gst_harness_teardown(stock);
  expect_same(bytes_of(rgb.get()), packed(picture, "RGB"));
}
GST_END_TEST

GST_START_TEST(size_and_format_change_mid_stream) {
  Rig rig;
  unsigned seed = 0;
  for (const auto& [format, width, height] : {std::tuple{usual_format(), 64, 48},
                                              {same_size_format(), 64, 48},
                                              {rgb_or_yuv("xRGB", "P010_10LE"), 64, 48},
                                              {usual_format(), 641, 481},
                                              {rgb_or_yuv("BGRA", "YVYU"), 2, 2},
                                              {usual_format(), 48, 64}}) {
    const Picture picture = noise(width, height, ++seed);
    expect_gray(rig.convert(picture, format).get(), picture);
    GstVideoInfo info;
    fail_unless(gst_video_info_from_caps(&info, rig.output_caps().get()));
    fail_unless(info.width == width && info.height == height);
  }
}
GST_END_TEST

static void expect_not_negotiated(const Rig& rig, const std::string& caps) {
  rig.negotiate(caps);
  fail_unless(rig.push(buffer_of(Bytes(4096))) == GST_FLOW_NOT_NEGOTIATED, "took %s", caps.c_str());
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
}

GST_START_TEST(other_input_is_refused) {
  for (const char* format :
       {rgb_or_yuv("I420", "BGRx"), rgb_or_yuv("NV12", "RGB"), "GRAY8", "RGB16", "ARGB64", "GBR",
        "AYUV", "I420_10LE", "P010_10BE", "NV12_64Z32"}) {
    expect_not_negotiated(Rig(), video_caps(refused(format), 8, 8));
  }
  expect_not_negotiated(Rig(), video_caps(usual_format(), 0, 8));
  expect_not_negotiated(Rig(), video_caps(usual_format(), G_MAXINT, G_MAXINT));
  expect_not_negotiated(
      Rig(), video_caps(rgb_or_yuv("RGBA", "NV12"), 8, 8, "video/x-raw(memory:GLMemory)"));
  expect_not_negotiated(Rig(), "audio/x-raw");
  expect_not_negotiated(Rig(), video_caps(refused(other_elements_format()), 8, 8, kCudaMemory));
  expect_not_negotiated(Rig(), video_caps("NV16", 8, 8, kCudaMemory));
  expect_not_negotiated(Rig(), video_caps("YVYU", 8, 8, kCudaMemory));
  expect_not_negotiated(Rig("backend=cpu"), video_caps(usual_format(), 8, 8, kCudaMemory));
}
GST_END_TEST

GST_START_TEST(other_output_is_refused) {
  for (const char* wanted :
       {"format=RGB", testing_cudatogray ? "framerate=1/7" : "width=9", "interlace-mode=alternate",
        testing_cudatogray ? "format=GRAY16_BE" : "format={GRAY16_LE,NV12,I420}",
        testing_cudatogray ? "format=GRAY8,colorimetry=bt709" : "colorimetry=bt709"}) {
    const Rig rig;
    gst_harness_set_sink_caps_str(rig.harness(), (std::string("video/x-raw,") + wanted).c_str());
    expect_not_negotiated(rig, video_caps(usual_format(), 8, 8));
  }
  const Rig rig("backend=cpu");
  gst_harness_set_sink_caps_str(rig.harness(), kCudaMemory.c_str());
  expect_not_negotiated(rig, video_caps(usual_format(), 8, 8));
}
GST_END_TEST

static const Cases kCases("negotiation", kEveryElement, [](TCase* cases) {
  tcase_add_test(cases, sink_offers_its_formats_in_order);
  tcase_add_test(cases, cuda_memory_is_offered_last_and_only_on_the_gpu);
  tcase_add_test(cases, a_downstream_with_a_choice_gets_the_same_system_caps);
  tcase_add_test(cases, downstream_fills_in_a_missing_frame_rate);
  tcase_add_test(cases, a_sink_may_name_a_field_that_the_source_leaves_out);
  tcase_add_test(cases, geometry_and_rate_carry_over);
  tcase_add_test(cases, downstream_size_reaches_upstream);
  tcase_add_test(cases, a_later_videoconvert_keeps_black_and_white);
  tcase_add_test(cases, size_and_format_change_mid_stream);
  tcase_add_test(cases, other_input_is_refused);
  tcase_add_test(cases, other_output_is_refused);
});
