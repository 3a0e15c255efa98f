// Which size, pixel aspect ratio and interlacing a scaled picture gets.
#include "support/frame_rig.hpp"
#include "support/pipeline.hpp"

static std::string field_of(const GstCaps* caps, const char* name) {
  const GValue* value = gst_structure_get_value(gst_caps_get_structure(caps, 0), name);
  g_autofree gchar* text = value != nullptr ? gst_value_serialize(value) : nullptr;
  return text != nullptr ? text : "-";
}

static std::string geometry_of(const GstCaps* caps) {
  return field_of(caps, "width") + "x" + field_of(caps, "height") + " " +
         field_of(caps, "pixel-aspect-ratio") + " " + field_of(caps, "interlace-mode");
}

GST_START_TEST(the_size_follows_what_is_asked) {
  const std::string hd = "width=1920,height=1080";
  const std::string square = hd + ",pixel-aspect-ratio=1/1";
  const std::string pal = "width=720,height=576,pixel-aspect-ratio=64/45";
  const std::string woven = ",interlace-mode=interleaved,field-order=top-field-first";
  for (const auto& [in, asked, expected] : std::initializer_list<std::array<std::string, 3>>{
           {hd, "format=GRAY8", "1920x1080 - -"},
           {"width=33,height=7", "format=NV12", "33x7 - -"},
           {hd, "width=960", "960x540 - -"},
           {hd, "height=2160", "3840x2160 - -"},
           {square, "width=500", "500x281 1/1 -"},
           {square, "width=500,format=NV12", "500x282 1/1 -"},
           {square, "height=100,format=I420", "178x100 1/1 -"},
           {"width=8192,height=1", "width=100", "100x1 - -"},
           {"width=8192,height=1", "width=100,format=NV12", "100x2 - -"},
           {pal, "width=360", "360x288 64/45 -"},
           {pal, "height=288,pixel-aspect-ratio=1/1", "512x288 1/1 -"},
           {pal, "width=512,pixel-aspect-ratio=1/1", "512x288 1/1 -"},
           {pal, "pixel-aspect-ratio=1/1", "1024x576 1/1 -"},
           {hd, "width=960,height=540", "960x540 - -"},
           {hd, "width=224,height=224", "224x224 16/9 -"},
           {hd, "width=224,height=224,pixel-aspect-ratio=[1/2,3/2]", "224x224 3/2 -"},
           {square, "width=224,height=224,pixel-aspect-ratio=1/1", "224x224 1/1 -"},
           {pal, "width=720,height=288", "720x288 32/45 -"},
           {hd + ",pixel-aspect-ratio=2147483647/1", "width=1,height=9", "1x9 1000000000/1 -"},
           {hd + ",pixel-aspect-ratio=0/1", "width=960", "960x540 0/1 -"},
           {hd, "width=[1,640],height=[1,640]", "640x360 - -"},
           {hd, "width=[1,853],format=NV12", "852x480 - -"},
           {hd, "height=[1,405],format=NV12", "718x404 - -"},
           {hd, "height=[2001,3000],format=NV12", "3560x2002 - -"},
           {hd, "width=853,format=NV12", "853x480 - -"},
           {"width=1080,height=1920", "width=[1,640],height=[1,640]", "360x640 - -"},
           {hd, "width={[10,20],[900,1000]},height=540", "960x540 - -"},
           {hd, "width={320,1280},height={180,720}", "1280x720 - -"},
           {hd, "width=640,height=360; video/x-raw", "1920x1080 - -"},
           {hd + woven, "format=GRAY8", "1920x1080 - interleaved"},
           {hd + woven, "interlace-mode=progressive", "1920x1080 - progressive"},
           {hd + woven, "width=[1,2000],interlace-mode=progressive", "1920x1080 - progressive"},
           // As deinterlace answers.
           {hd + woven, "interlace-mode=progressive; video/x-raw,format=NV12",
            "1920x1080 - interleaved"},
           {hd + woven, "width=3840", "3840x2160 - progressive"},
           {hd + woven, "width=960", "960x540 - progressive"},
           {hd + woven, "height=540,interlace-mode=progressive", "960x540 - progressive"},
           {hd + woven, "width=960,height=1080", "960x1080 2/1 interleaved"},
           {hd + woven, "width=960,interlace-mode=interleaved", "960x1080 2/1 interleaved"},
           {pal + woven, "pixel-aspect-ratio=1/1", "1024x576 1/1 interleaved"},
           {hd + ",interlace-mode=mixed", "height=540", "960x540 - progressive"}}) {
    const Rig rig;
    gst_harness_set_sink_caps_str(rig.harness(), ("video/x-raw," + asked).c_str());
    rig.negotiate("video/x-raw,format=RGB," + in);
    const Ref<GstCaps> caps = rig.output_caps();
    const std::string found = caps ? geometry_of(caps.get()) : "refused";
    fail_unless(found == expected, "%s to %s gave %s", in.c_str(), asked.c_str(), found.c_str());
    fail_unless((field_of(caps.get(), "field-order") != "-") == found.ends_with("interleaved"));
  }
}
GST_END_TEST

GST_START_TEST(woven_fields_cannot_keep_their_label_at_another_height) {
  const Rig rig;
  gst_harness_set_sink_caps_str(rig.harness(), "video/x-raw,height=4,interlace-mode=interleaved");
  rig.negotiate(video_caps("RGB", 8, 8) + ",interlace-mode=interleaved");
  fail_unless_equals_int(rig.push(default_frame(noise(8, 8))), GST_FLOW_NOT_NEGOTIATED);
}
GST_END_TEST

GST_START_TEST(a_later_scaler_leaves_the_first_ones_shape_alone) {
  for (const auto& [first, expected] :
       {std::pair<std::string, int>{"width=48", 48}, {"width=[1,64]", 64}}) {
    for (const char* second : {"height=10", "width=12,height=12"}) {
      const Ref<GstBuffer> out =
          run_between(
              "videotestsrc num-buffers=1 ! video/x-raw,width=96,height=48",
              "video/x-raw," + first + " ! videoscale ! video/x-raw," + second + " ! fakesink")
              .second;
      fail_unless_equals_int(gst_buffer_get_size(out.get()), expected * expected / 2);
    }
  }
}
GST_END_TEST

GST_START_TEST(woven_fields_are_scaled_as_one_frame) {
  constexpr guint kFields = guint{GST_VIDEO_BUFFER_FLAG_INTERLACED} | GST_VIDEO_BUFFER_FLAG_TFF;
  const Frame frame = random_frame("GRAY8", 40, 12);
  for (const int height : {5, 12}) {
    FrameRig rig(__i__);
    rig.downstream_allocation = [](GstQuery* query) {
      gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    };
    rig.prepare(frame, Recipe().at(16, height));
    rig.negotiate(video_caps("GRAY8", 40, 12, rig.path().from) + ",interlace-mode=mixed");
    Ref<GstBuffer> in = rig.buffer_for(frame, stacked(frame));
    GST_BUFFER_FLAGS(in.get()) |= kFields;
    gst_buffer_get_video_meta(in.get())->flags = GST_VIDEO_FRAME_FLAG_TFF;
    const Ref<GstBuffer> out = rig.check(std::move(in), frame, Recipe().at(16, height));
    fail_unless_equals_int(GST_BUFFER_FLAGS(out.get()) & kFields, height == 12 ? kFields : 0);
    fail_unless_equals_int(gst_buffer_get_video_meta(out.get())->flags,
                           height == 12 ? GST_VIDEO_FRAME_FLAG_TFF : 0);
  }
}
GST_END_TEST

GST_START_TEST(gray_that_only_becomes_progressive_loses_its_field_flags) {
  Rig rig;
  gst_harness_set_sink_caps_str(rig.harness(), "video/x-raw,interlace-mode=progressive");
  rig.negotiate(video_caps("GRAY8", 8, 4) + ",interlace-mode=interleaved");
  const Bytes pixels = random_frame("GRAY8", 8, 4).tight();
  Ref<GstBuffer> in = buffer_of(pixels);
  GST_BUFFER_FLAGS(in.get()) |= GST_VIDEO_BUFFER_FLAG_TFF;
  const Ref<GstBuffer> out = rig.convert(std::move(in));
  expect_same(bytes_of(out.get()), pixels);
  fail_if(GST_BUFFER_FLAGS(out.get()) & GST_VIDEO_BUFFER_FLAG_TFF);
}
GST_END_TEST

GST_START_TEST(single_fields_are_scaled_each_by_itself) {
  const std::string fields = "video/x-raw(format:Interlaced),interlace-mode=alternate";
  const Frame field = random_frame("GRAY8", 16, 12);
  Rig rig;
  gst_harness_set_sink_caps_str(rig.harness(), (fields + ",width=8").c_str());
  rig.negotiate(fields + ",format=GRAY8,width=16,height=24");
  const Ref<GstBuffer> out = rig.convert(buffer_of(field.tight()));
  fail_unless(geometry_of(rig.output_caps().get()) == "8x12 - alternate");
  expect_same(bytes_of(out.get()), reference_frame(field, Recipe().at(8, 6)).tight());

  // A crop counts the frame's lines. At 23 of those, the fields keep their size and so their crop.
  for (const auto& [height, expected] :
       {std::pair{12, reference_frame(part_of(field, 3, 2, 9, 5), Recipe().at(16, 6))},
        {23, field}}) {
    gst_harness_set_sink_caps_str(rig.harness(),
                                  (fields + ",width=16,height=" + std::to_string(height)).c_str());
    Ref<GstBuffer> in = buffer_of(field.tight());
    add_crop_meta(in.get(), 3, 4, 9, 10);
    expect_same(bytes_of(rig.convert(std::move(in)).get()), expected.tight());
  }
}
GST_END_TEST

GST_START_TEST(the_output_has_the_limits_of_the_input) {
  for (const auto& [asked, complaint] :
       {std::pair{"width=262145,height=1", "at most 262144 pixels, but the caps say 262145x1"},
        {"height=2147483647", "at most 262144 pixels"},
        {"width=65536", "at most 2147483648 bytes (2 GiB), but the caps say 65536x65536 GRAY8"}}) {
    Rig rig;
    gst_harness_set_sink_caps_str(rig.harness(), (std::string("video/x-raw,") + asked).c_str());
    rig.negotiate(noise(8, 8));
    expect_contains(rig.errors().at(0), complaint);
    fail_unless_equals_int(rig.push(default_frame(noise(8, 8))), GST_FLOW_NOT_NEGOTIATED);
    fail_unless_equals_uint64(rig.stats().device_allocations, 0);
  }
}
GST_END_TEST

GST_START_TEST(a_playing_pipeline_follows_its_caps_filter) {
  const Pipeline pipeline("videotestsrc ! video/x-raw,format=RGB,width=96,height=48",
                          "capsfilter name=size caps-change-mode=delayed ! "
                          "videoconvert ! video/x-raw,format=GRAY8 ! "
                          "appsink name=sink max-buffers=1 sync=false");
  Ref<GstBuffer> in;
  pipeline.keep_first("gray", "sink", in);
  pipeline.set_state(GST_STATE_PLAYING);
  for (const int width : {48, 200, 96, 30}) {
    gst_util_set_object_arg(G_OBJECT(pipeline.element("size").get()), "caps",
                            ("video/x-raw,width=" + std::to_string(width)).c_str());
    Bytes top_row;
    for (int frames = 0; top_row.empty() && frames < 20; ++frames) {
      g_autoptr(GstSample) sample = nullptr;
      g_signal_emit_by_name(pipeline.element("sink").get(), "pull-sample", &sample);
      if (field_of(gst_sample_get_caps(sample), "height") == std::to_string(width / 2)) {
        top_row = gray_rows(gst_sample_get_buffer(sample), width, width / 2);
      }
    }
    Bytes expected =
        reference_frame(frame_in(in.get(), "RGB", 96, 48), Recipe().at(width, width / 2)).tight();
    expected.resize(width);  // The bars at the top are the same in every frame.
    top_row.resize(width);
    expect_same(top_row, expected);
  }
  pipeline.expect_no_error();
}
GST_END_TEST

static const Cases kCases("scale-caps", kOnce, [](TCase* cases) {
  tcase_add_test(cases, the_size_follows_what_is_asked);
  tcase_add_test(cases, woven_fields_cannot_keep_their_label_at_another_height);
  tcase_add_test(cases, a_later_scaler_leaves_the_first_ones_shape_alone);
  add_test_of_each_path(cases, woven_fields_are_scaled_as_one_frame);
  tcase_add_test(cases, gray_that_only_becomes_progressive_loses_its_field_flags);
  tcase_add_test(cases, single_fields_are_scaled_each_by_itself);
  tcase_add_test(cases, the_output_has_the_limits_of_the_input);
  tcase_add_test(cases, a_playing_pipeline_follows_its_caps_filter);
});
