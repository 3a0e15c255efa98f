// One cudatogray for every source: RGB and YUV in turn, and whatever videoconvert makes of the
// rest.
#include <gst/base/gstbasetransform.h>

#include <algorithm>
#include <cstring>

#include "support/frame_rig.hpp"
#include "support/pipeline.hpp"

namespace {

bool has(const std::vector<std::string>& formats, const std::string& format) {
  return std::ranges::find(formats, format) != formats.end();
}

Ref<GstCaps> sink_template(const char* element) {
  const Ref<GstElement> made(
      GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make(element, nullptr))));
  return Ref<GstCaps>(gst_pad_get_pad_template_caps(GST_BASE_TRANSFORM(made.get())->sinkpad));
}

// One frame through `videoconvert ! cudatogray`.
struct Trip {
  explicit Trip(const std::string& source) {
    const Pipeline pipeline(source + " ! videoconvert name=stock", "fakesink");
    pipeline.keep_first("stock", "sink", made);
    pipeline.keep_first("gray", "sink", taken);
    pipeline.keep_first("gray", "src", gray);
    pipeline.run();
  }

  Ref<GstBuffer> made;
  Ref<GstBuffer> taken;
  Ref<GstBuffer> gray;
};

}  // namespace

GST_START_TEST(it_takes_all_that_the_older_elements_take) {
  for (const char* narrow : {"cudargbtogray", "cudayuvtogray"}) {
    const Ref<GstCaps> caps = sink_template(narrow);
    fail_unless(gst_caps_is_subset(caps.get(), sink_template("cudatogray").get()));
    for (guint structure = 0; structure < (HAVE_CUDA_MEMORY ? 4 : 2); ++structure) {
      fail_unless(formats_in(caps.get(), structure) == offered_formats(narrow, structure >= 2));
    }
  }
}
GST_END_TEST

GST_START_TEST(any_kind_of_format_may_follow_any_other_mid_stream) {
  FrameRig rig(__i__);
  const std::array all = {"NV12",      "GRAY8",    "rggb", "GBR",      "YUY2",
                          "I420_10LE", "gbrg12le", "BGR",  "RGBA64_LE"};
  unsigned seed = 0;
  for (std::size_t first = 0; first < all.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      for (const char* format : {all[first], all[second]}) {
        rig.check(random_frame(format, 37, 6, ++seed));
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(grey_keeps_its_values_unless_its_range_is_limited) {
  PathRig rig(__i__);
  for (const auto& [colorimetry, chosen, range] : {std::tuple{"", "auto", "full"},
                                                   {",colorimetry=1:1:0:0", "auto", "full"},
                                                   {",colorimetry=bt709", "auto", "limited"},
                                                   {",colorimetry=bt709", "full", "full"},
                                                   {"", "limited", "limited"}}) {
    rig.set("input-range", chosen);
    for (const Picture& picture : {noise(1, 1), noise(67, 9), noise(1915, 1081)}) {
      rig.negotiate(video_caps("GRAY8", picture.width, picture.height, rig.path().from) +
                    colorimetry);
      const Layout flipped = bottom_up({3, picture.width + 5}, picture.height);
      expect_gray(rig.convert(rig.frame_of(picture, "GRAY8", flipped)).get(), picture, range);
    }
  }
}
GST_END_TEST

GST_START_TEST(its_own_output_may_be_its_input) {
  const std::string memory = PathRig(__i__).path().from;
  const std::string source = "videotestsrc num-buffers=1 ! " + video_caps("RGB", 67, 9);
  const Ref<GstBuffer> out =
      run_between(source + " ! cudatogray backend=" + suite_backend() + " ! " + memory, "fakesink")
          .second;
  expect_same(gray_rows(out.get(), 67, 9),
              gray_rows(run_between(source, "fakesink").second.get(), 67, 9));
}
GST_END_TEST

GST_START_TEST(a_source_that_can_give_anything_keeps_to_8_bit_color) {
  for (const char* source :
       {"videotestsrc num-buffers=1", "videotestsrc num-buffers=1 ! tee",
        "videotestsrc num-buffers=1 ! tee name=t ! queue ! fakesink async=false t.",
        "videotestsrc num-buffers=1 ! tee name=t ! queue ! videoconvert ! fakesink async=false t.",
        "videotestsrc num-buffers=1 ! video/x-raw,format=AYUV ! videoconvert ! tee"}) {
    for (const char* sink : {"fakesink", "video/x-raw,format=GRAY8 ! fakesink",
                             "video/x-raw,format=GRAY16_LE ! fakesink"}) {
      const Pipeline pipeline(source, sink);
      pipeline.set_state(GST_STATE_PAUSED);
      const Ref<GstCaps> caps(gst_pad_get_current_caps(pipeline.pad("gray", "sink").get()));
      const std::string format =
          gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "format");
      fail_if(is_bayer(format) || format.starts_with("GRAY"), "%s gives %s", source,
              format.c_str());
      fail_unless(depth_of(format) == 8 || std::strstr(source, "AYUV") != nullptr);
    }
  }
}
GST_END_TEST

GST_START_TEST(a_playing_pipeline_changes_between_rgb_and_yuv) {
  std::string sources;
  for (const char* format : {"RGB", "NV12", "AYUV", "BGRx", "P010_10LE", "RGB16", "YUY2"}) {
    sources +=
        "videotestsrc num-buffers=3 pattern=red ! " + video_caps(format, 64, 48) + " ! all. ";
  }
  const Pipeline pipeline(sources + "concat name=all ! videoconvert",
                          "fakesink name=sink signal-handoffs=true");
  int frames = 0;
  const auto count = +[](int* total, GstBuffer* frame) {
    expect_same(bytes_of(frame), Bytes(64UL * 48, 76));
    ++*total;
  };
  g_signal_connect_swapped(pipeline.element("sink").get(), "handoff", G_CALLBACK(count), &frames);
  pipeline.run();
  fail_unless_equals_int(frames, 21);
}
GST_END_TEST

GST_START_TEST(videoconvert_passes_through_whatever_it_takes) {
  for (const std::string& format : kEachKindOfFormat) {
    if (is_bayer(format)) {
      continue;
    }
    const std::string other_range = is_rgb(format) ? "2:1:7:1" : "1:4:7:1";
    for (const std::string& more :
         {std::string(), ",colorimetry=" + other_range,
          std::string(",interlace-mode=interleaved,pixel-aspect-ratio=4/3")}) {
      const std::string source = "videotestsrc num-buffers=1 ! " + video_caps(format, 33, 8) + more;
      const Trip trip(source);
      fail_unless(trip.taken == trip.made, "%s was converted", source.c_str());
      fail_unless_equals_string(G_OBJECT_TYPE_NAME(trip.taken->pool), "GstCudaGrayPool");
      expect_same(bytes_of(trip.gray.get()),
                  bytes_of(run_between(source, "fakesink").second.get()));
    }
  }
}
GST_END_TEST

GST_START_TEST(frames_that_name_no_interlace_mode_are_scaled_as_progressive) {
  const Pipeline pipeline(
      "appsrc name=source num-buffers=1 format=time "
      "caps=video/x-raw,format=GRAY8,width=8,height=8,framerate=25/1 ! videoconvert",
      "video/x-raw,width=4,height=4,interlace-mode=progressive ! fakesink");
  Ref<GstBuffer> gray;
  pipeline.keep_first("gray", "src", gray);
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(pipeline.element("source").get(), "push-buffer",
                        buffer_of(Bytes(64, 90)).get(), &flow);
  pipeline.run();
  expect_same(bytes_of(gray.get()), Bytes(16, 90));
}
GST_END_TEST

// videoconvert's own rounding can be a few levels off. A wrong range would be ten or more.
GST_START_TEST(videoconvert_brings_it_every_other_format) {
  int converted = 0;
  for (const std::string& format : formats_in(sink_template("videoconvert").get(), 0)) {
    if (has(offered_formats("cudatogray", false), format) || format == "DMA_DRM") {
      continue;
    }
    ++converted;
    for (const int level : {0, 51, 204, 255}) {  // Even a palette has these.
      const Trip trip("videotestsrc num-buffers=1 pattern=solid-color foreground-color=" +
                      std::to_string(0xff000000 + level * 0x010101) + " ! " +
                      video_caps("RGB", 64, 64) + " ! videoconvert dither=none ! " +
                      video_caps(format, 64, 64));
      const auto [least, most] = std::ranges::minmax(gray_rows(trip.gray.get(), 64, 64));
      fail_unless(std::max(std::abs(least - level), std::abs(most - level)) <= 3,
                  "%s gives %d as %d to %d", format.c_str(), level, least, most);
    }
  }
  fail_unless(converted > 30);
}
GST_END_TEST

GST_START_TEST(a_neighbors_grey_is_not_put_first) {
  const Rig rig;
  gst_harness_set_sink_caps_str(rig.harness(), "video/x-raw,format=GRAY8");
  const Ref<GstCaps> caps(gst_caps_fixate(gst_pad_peer_query_caps(rig.harness()->srcpad, nullptr)));
  fail_unless_equals_string(
      gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "format"), "RGB");
  fail_if(gst_structure_has_field(gst_caps_get_structure(caps.get(), 0), "colorimetry"));
}
GST_END_TEST

static const Cases kCases("any-format", kOnce, [](TCase* cases) {
  tcase_add_test(cases, it_takes_all_that_the_older_elements_take);
  add_test_of_each_path(cases, any_kind_of_format_may_follow_any_other_mid_stream);
  add_test_of_each_path(cases, grey_keeps_its_values_unless_its_range_is_limited);
  add_test_of_each_path(cases, its_own_output_may_be_its_input);
  tcase_add_test(cases, a_source_that_can_give_anything_keeps_to_8_bit_color);
  tcase_add_test(cases, a_neighbors_grey_is_not_put_first);
  tcase_add_test(cases, a_playing_pipeline_changes_between_rgb_and_yuv);
  tcase_add_test(cases, videoconvert_passes_through_whatever_it_takes);
  tcase_add_test(cases, frames_that_name_no_interlace_mode_are_scaled_as_progressive);
  tcase_add_test(cases, videoconvert_brings_it_every_other_format);
});
