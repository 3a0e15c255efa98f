// Crops and positions, when the picture is scaled.
#include "support/frame_rig.hpp"

using Box = std::array<guint, 4>;

// The caps may give the crop's size, as videocrop's do, or the whole frame's.
GST_START_TEST(a_crop_is_applied_first) {
  FrameRig rig(__i__);
  for (const std::string format : {"RGB", "grbg", "GBR"}) {
    const Frame whole = random_frame(format, 100, 60);
    for (const auto [x, y, width, height] :
         {std::array{5, 9, 33, 7}, {16, 2, 48, 24}, {1, 1, 24, 12}, {97, 57, 3, 3}}) {
      const Frame in_caps(format, width, height);
      for (const Frame* described : {&whole, &in_caps}) {
        const Recipe recipe =
            Recipe().at(24, 12, x == 16 && described == &whole ? "nearest" : "area");
        rig.prepare(*described, recipe);
        std::vector<Layout> layouts = stacked(whole, 0, 12);
        layouts[0] = x == 5 ? bottom_up(layouts[0], 60) : layouts[0];
        Ref<GstBuffer> in = rig.buffer_for(whole, layouts);
        add_crop_meta(in.get(), x, y, width, height);
        const Ref<GstBuffer> out =
            rig.check(std::move(in), part_of(whole, x, y, width, height), recipe);
        fail_if(gst_buffer_get_video_crop_meta(out.get()));
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(an_empty_crop_is_none_and_a_bad_one_is_an_error) {
  FrameRig rig(__i__);
  const Frame frame = random_frame("rggb", 20, 10);
  const auto cropped = [&](Box crop) {
    Ref<GstBuffer> in = rig.buffer_for(frame, stacked(frame));
    add_crop_meta(in.get(), crop[0], crop[1], crop[2], crop[3]);
    return in;
  };
  rig.prepare(frame, Recipe().at(8, 4));
  rig.check(cropped({0, 0, 0, 0}), frame, Recipe().at(8, 4));
  rig.expect_refused(cropped({0, 0, 9, 2}), "a Bayer picture needs at least 3x3 pixels");
  rig.expect_refused(cropped({15, 0, 9, 4}), "must lie inside its frame, which is 20x10");
}
GST_END_TEST

GST_START_TEST(regions_of_interest_scale_with_the_picture) {
  struct Row {
    Box crop, region, expected;
  };
  const Frame frame = random_frame("GRAY8", 100, 60);
  FrameRig rig(0);
  rig.prepare(frame, Recipe().at(50, 20));
  for (const auto [crop, region, expected] :
       {Row{{}, {10, 9, 20, 30}, {5, 3, 10, 10}},
        {{}, {11, 10, 1, 1}, {5, 3, 1, 1}},  // It covers what it touches.
        {{}, {0, 0, 100, 60}, {0, 0, 50, 20}},
        {{20, 10, 25, 40}, {25, 20, 50, 10}, {10, 5, 40, 5}},
        {{20, 10, 25, 40}, {50, 20, 5, 5}, {}}}) {
    Ref<GstBuffer> in = rig.buffer_for(frame, stacked(frame));
    if (crop != Box()) {
      add_crop_meta(in.get(), crop[0], crop[1], crop[2], crop[3]);
    }
    auto* added = gst_buffer_add_video_region_of_interest_meta(in.get(), "tag", region[0],
                                                               region[1], region[2], region[3]);
    added->id = 7;
    gst_video_region_of_interest_meta_add_param(added, gst_structure_new_empty("pose"));
    const Ref<GstBuffer> out = rig.convert(std::move(in));
    auto* found = gst_buffer_get_video_region_of_interest_meta_id(out.get(), 7);
    fail_unless(expected == (found ? Box{found->x, found->y, found->w, found->h} : Box()));
    fail_unless(!found || gst_video_region_of_interest_meta_get_param(found, "pose"));
  }
}
GST_END_TEST

// A meta of one point, which knows GStreamer's transform for scaling.
static gboolean scale_point(GstBuffer* out, GstCustomMeta* meta, GstBuffer*, GQuark type,
                            gpointer data, gpointer) {
  if (!GST_VIDEO_META_TRANSFORM_IS_SCALE(type)) {
    return FALSE;
  }
  const auto* sizes = static_cast<GstVideoMetaTransform*>(data);
  int x = 0;
  gst_structure_get_int(gst_custom_meta_get_structure(meta), "x", &x);
  gst_structure_set(gst_custom_meta_get_structure(gst_buffer_add_custom_meta(out, "Point")), "x",
                    G_TYPE_INT, x * sizes->out_info->width / sizes->in_info->width, nullptr);
  return TRUE;
}

GST_START_TEST(other_metas_scale_or_are_dropped) {
  const gchar* tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR, nullptr};
  register_meta("Corners", tags);
  gst_meta_register_custom("Point", tags, scale_point, nullptr, nullptr);
  const Ref<GstCaps> clock(gst_caps_new_empty_simple("timestamp/x-ptp"));

  const Frame frame = random_frame("GRAY8", 100, 60);
  FrameRig rig(0);
  rig.prepare(frame, Recipe().at(50, 20));
  Ref<GstBuffer> in = rig.buffer_for(frame, stacked(frame));
  gst_buffer_add_custom_meta(in.get(), "Corners");
  gst_structure_set(gst_custom_meta_get_structure(gst_buffer_add_custom_meta(in.get(), "Point")),
                    "x", G_TYPE_INT, 30, nullptr);
  gst_buffer_add_reference_timestamp_meta(in.get(), clock.get(), 77, GST_CLOCK_TIME_NONE);
  add_overlay_meta(in.get(), {-4, 9, 16, 6});

  const Ref<GstBuffer> out = rig.convert(std::move(in));
  fail_if(gst_buffer_get_custom_meta(out.get(), "Corners"));
  fail_unless(gst_buffer_get_reference_timestamp_meta(out.get(), clock.get()));
  int x = 0;
  gst_structure_get_int(
      gst_custom_meta_get_structure(gst_buffer_get_custom_meta(out.get(), "Point")), "x", &x);
  fail_unless_equals_int(x, 15);
  fail_unless(overlay_place_in(out.get()) == std::tuple(-2, 3, 8U, 2U));
}
GST_END_TEST

GST_START_TEST(a_pointer_is_reported_in_the_inputs_pixels) {
  FrameRig rig(0);
  rig.check(random_frame("GRAY8", 100, 60), Recipe().at(50, 20));
  gst_harness_push_upstream_event(rig.harness(), gst_navigation_event_new_mouse_move(10, 5, {}));
  std::pair<gdouble, gdouble> place;
  while (GstEvent* event = gst_harness_try_pull_upstream_event(rig.harness())) {
    if (event->type == GST_EVENT_NAVIGATION) {
      gst_navigation_event_get_coordinates(event, &place.first, &place.second);
    }
    gst_event_unref(event);
  }
  fail_unless(place == std::pair(20., 15.));
}
GST_END_TEST

static const Cases kCases("scale-metas", kOnce, [](TCase* cases) {
  add_test_of_each_path(cases, a_crop_is_applied_first);
  add_test_of_each_path(cases, an_empty_crop_is_none_and_a_bad_one_is_an_error);
  tcase_add_test(cases, regions_of_interest_scale_with_the_picture);
  tcase_add_test(cases, other_metas_scale_or_are_dropped);
  tcase_add_test(cases, a_pointer_is_reported_in_the_inputs_pixels);
});
