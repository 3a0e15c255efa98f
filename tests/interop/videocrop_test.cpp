// CUDAMemory behind a real videocrop, which cannot copy it and leaves the cropping to the element.
#include <gst/app/app.h>

#include "support/device.hpp"
#include "support/pipeline.hpp"

GST_START_TEST(videocrop_crops_device_frames_and_may_change_at_any_moment) {
  const Ref<GstCudaContext> context = new_context();
  const Picture whole = noise(100, 60);
  const Pipeline pipeline("appsrc name=source format=time caps=\"" +
                              video_caps(usual_format(), 100, 60, kCudaMemory) +
                              "\" ! videocrop name=crop left=8 top=6 bottom=2",
                          "appsink name=sink sync=false");
  gst_element_set_context(pipeline.get(), as_gst_context(context.get()).get());
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  const auto expect_next = [&](int left) {
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("source").get()),
                            device_frame(context.get(), whole).release());
    GstSample* sample = nullptr;
    while (sample == nullptr) {
      pipeline.expect_no_error();
      sample =
          gst_app_sink_try_pull_sample(GST_APP_SINK(pipeline.element("sink").get()), GST_MSECOND);
    }
    expect_gray(gst_sample_get_buffer(sample), part_of(whole, left, 6, 100 - left, 52));
    gst_sample_unref(sample);
  };
  expect_next(8);

  // The second change comes while videocrop negotiates for the first.
  const Ref<GstElement> crop = pipeline.element("crop");
  const auto change_again = [](GstPad*, GstPadProbeInfo*, gpointer element) {
    g_object_set(element, "left", 20, nullptr);
    return GST_PAD_PROBE_REMOVE;
  };
  gst_pad_add_probe(pipeline.pad("gray", "sink").get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                    change_again, crop.get(), nullptr);
  g_object_set(crop.get(), "left", 12, nullptr);
  expect_next(12);
  expect_next(20);
}
GST_END_TEST

static const Cases kCases("device-videocrop", [](TCase* cases) {
  tcase_add_test(cases, videocrop_crops_device_frames_and_may_change_at_any_moment);
});
