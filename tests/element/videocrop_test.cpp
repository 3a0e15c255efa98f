// Behind a real videocrop, in a playing pipeline. launch/overlay_test.py has text after the crop.
#include <atomic>

#include "support/pipeline.hpp"

namespace {

std::string source(const char* pattern, int width, int height) {
  return std::string("videotestsrc name=source num-buffers=2 pattern=") + pattern + " ! " +
         video_caps(usual_format(), width, height);
}

// Runs `before ! videoconvert`, for the picture that the element must see.
Picture control(const std::string& before, int width, int height) {
  // The format changes, so that videoconvert answers the allocation query itself.
  const std::string format = same_size_format();
  const auto [in, out] =
      run_between(before + " ! videoconvert ! " + video_caps(format, width, height), "fakesink");
  GstVideoInfo info;
  gst_video_info_set_format(&info, gst_video_format_from_string(format.c_str()), width, height);
  const Bytes bytes = bytes_of(in.get());
  Picture picture{width, height, {}};
  for (std::size_t y = 0; y < std::size_t(height); ++y) {
    for (int x = 0; x < width; ++x) {
      const std::uint8_t* pixel = &bytes[y * info.stride[0] + x * pixel_size()];
      picture.pixels.push_back({pixel[rgb_or_yuv(2, 0)], pixel[1], pixel[0]});
    }
  }
  return picture;
}

}  // namespace

GST_START_TEST(the_picture_is_the_one_that_videoconvert_sees) {
  for (const char* crop : {"videocrop left=8 top=6 right=12 bottom=2",
                           "videocrop left=4 top=2 right=12 ! videocrop left=4 top=4 bottom=2"}) {
    const std::string before = source("snow", 100, 60) + " ! " + crop;
    const auto [in, out] = run_between(before, "fakesink");
    fail_if(gst_buffer_get_video_crop_meta(out.get()));
    expect_gray(out.get(), control(before, 80, 52));
  }
}
GST_END_TEST

GST_START_TEST(a_region_marked_after_the_crop_stays_in_its_place) {
  Ref<GstBuffer> out;
  const Pipeline pipeline(
      source("black", 100, 60) + " ! videocrop left=20 top=10 ! identity name=detector",
      "fakesink");
  const auto mark = [](GstPad*, GstPadProbeInfo* info, gpointer) {
    info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    gst_buffer_add_video_region_of_interest_meta(GST_BUFFER(info->data), "tag", 30, 20, 8, 6);
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(pipeline.pad("detector", "src").get(), GST_PAD_PROBE_TYPE_BUFFER, mark, nullptr,
                    nullptr);
  pipeline.keep_first("gray", "src", out);
  pipeline.run();
  const auto* region = gst_buffer_get_video_region_of_interest_meta(out.get());
  fail_unless(region && region->x == 30 && region->y == 20 && region->w == 8 && region->h == 6);
}
GST_END_TEST

GST_START_TEST(the_crop_may_change_from_another_thread) {
  std::atomic<int> frames = 0;
  // The spare row at the bottom is for videocrop itself, which can then copy past a row's end.
  const Pipeline pipeline("videotestsrc pattern=red ! " + video_caps(usual_format(), 320, 48) +
                              " ! videocrop name=crop left=2 bottom=2",
                          "fakesink name=sink signal-handoffs=true");
  const auto count = +[](std::atomic<int>* total, GstBuffer* frame) {
    fail_unless_equals_int(bytes_of(frame).at(0), 76);
    ++*total;
  };
  g_signal_connect_swapped(pipeline.element("sink").get(), "handoff", G_CALLBACK(count), &frames);
  pipeline.set_state(GST_STATE_PLAYING);
  for (int change = 0; change < 1000 || frames < 100; ++change) {
    g_object_set(pipeline.element("crop").get(), "left", 2 + change % 50 * 2, nullptr);
    g_usleep(change % 7 * 50UL);
    pipeline.expect_no_error();
  }
  gst_element_send_event(pipeline.get(), gst_event_new_eos());
  pipeline.wait_for_eos();
}
GST_END_TEST

static const Cases kCases("videocrop", [](TCase* cases) {
  tcase_add_test(cases, the_picture_is_the_one_that_videoconvert_sees);
  tcase_add_test(cases, a_region_marked_after_the_crop_stays_in_its_place);
  tcase_add_test(cases, the_crop_may_change_from_another_thread);
});
