// GstVideoCropMeta: applied, or else passed on, and never both.
#include "support/memory_paths.hpp"

GST_START_TEST(the_crop_is_applied_and_not_passed_on) {
  PathRig rig(__i__);
  unsigned seed = 0;
  for (const auto& [format, x, y, width, height] : {std::tuple{usual_format(), 0, 0, 100, 60},
                                                    {usual_format(), 0, 0, 33, 7},
                                                    {usual_format(), 5, 9, 33, 7},
                                                    {usual_format(), 67, 53, 33, 7},
                                                    {wider_format(), 4, 1, 96, 59},
                                                    {same_size_format(), 99, 59, 1, 1}}) {
    for (const Layout layout : {Layout{16, 416}, bottom_up({16, 416}, 60)}) {
      const Picture whole = noise(100, 60, ++seed);
      const Picture part = part_of(whole, x, y, width, height);
      rig.negotiate_for(part, format);
      Ref<GstBuffer> in = rig.frame_of(whole, format, layout);
      add_crop_meta(in.get(), x, y, width, height);
      const Ref<GstBuffer> out = rig.convert(std::move(in));
      expect_gray(out.get(), part);
      fail_if(gst_buffer_get_video_crop_meta(out.get()));
    }
  }
}
GST_END_TEST

// The last is a meta that was never filled in.
GST_START_TEST(a_crop_smaller_than_the_caps_is_left_to_downstream) {
  PathRig rig(__i__);
  unsigned seed = 0;
  for (const auto [x, y, width, height] :
       {std::array<guint, 4>{5, 2, 28, 5}, {0, 0, 33, 6}, {0, 0, 0, 0}}) {
    const Picture picture = noise(33, 7, ++seed);
    rig.negotiate_for(picture);
    Ref<GstBuffer> in = rig.frame_of(picture);
    add_crop_meta(in.get(), x, y, width, height);
    gst_buffer_add_video_region_of_interest_meta(in.get(), "tag", 1, 2, 3, 4);
    const Ref<GstBuffer> out = rig.convert(std::move(in));
    expect_gray(out.get(), picture);
    const auto* crop = gst_buffer_get_video_crop_meta(out.get());
    fail_unless(crop && crop->x == x && crop->y == y && crop->width == width &&
                crop->height == height);
    const auto* region = gst_buffer_get_video_region_of_interest_meta(out.get());
    fail_unless(region && region->x == 1 && region->y == 2 && region->w == 3 && region->h == 4);
  }
  fail_if(gst_buffer_get_video_crop_meta(rig.convert(rig.frame_of(noise(33, 7))).get()));
}
GST_END_TEST

GST_START_TEST(a_crop_that_can_be_neither_applied_nor_passed_on_is_an_error) {
  PathRig rig(__i__);
  rig.negotiate_for(noise(33, 7));
  for (const auto [x, y, width, height] :
       {std::array<guint, 4>{0, 0, 34, 7}, {0, 0, 33, 8}, {6, 2, 28, 5}, {5, 3, 28, 5}}) {
    Ref<GstBuffer> in = rig.frame_of(noise(100, 60));
    add_crop_meta(in.get(), x, y, width, height);
    rig.expect_refused(std::move(in),
                       "must have the size in the caps, which is 33x7, or lie inside");
  }
}
GST_END_TEST

GST_START_TEST(an_overlay_moves_with_the_crop) {
  PathRig rig(__i__);
  rig.negotiate_for(noise(40, 30));
  for (const auto& [x, y, left, top] : {std::tuple{20, 10, 5, -2}, {0, 0, 25, 8}}) {
    const Ref<GstBuffer> in = rig.frame_of(noise(100, 60));
    add_crop_meta(in.get(), x, y, 40, 30);
    add_overlay_meta(in.get(), {25, 8, 16, 6});
    fail_unless(overlay_place_in(rig.convert(again(in)).get()) == std::tuple(left, top, 16U, 6U));
    fail_unless(overlay_place_in(in.get()) == std::tuple(25, 8, 16U, 6U));
  }
}
GST_END_TEST

GST_START_TEST(an_overhanging_crop_is_moved_inside_on_the_device_alone) {
  PathRig rig(__i__);
  const Picture whole = noise(100, 60);
  rig.negotiate_for(noise(90, 60));
  for (const auto& [x, y] : {std::pair{11, 0}, {99, 0}, {10, 7}}) {
    Ref<GstBuffer> in = rig.frame_of(whole);
    add_crop_meta(in.get(), x, y, 90, 60);
    gst_buffer_add_video_region_of_interest_meta(in.get(), "tag", 15, 2, 3, 4);
    if (rig.from_host()) {
      rig.expect_refused(std::move(in), "must lie inside its frame, which is 100x60");
      continue;
    }
    const Ref<GstBuffer> out = rig.convert(std::move(in));
    expect_gray(out.get(), part_of(whole, 10, 0, 90, 60));
    const auto* region = gst_buffer_get_video_region_of_interest_meta(out.get());
    fail_unless(region && region->x == 5 && region->y == 2);
  }
  const std::vector<std::string> warnings = rig.warnings();
  fail_unless_equals_int(warnings.size(), rig.from_host() ? 0 : 1);
  for (const std::string& warning : warnings) {
    expect_contains(warning, "crop of 90x60 at 11,0 overhangs its frame");
  }
}
GST_END_TEST

GST_START_TEST(regions_of_interest_move_with_the_crop) {
  Ref<GstBuffer> in = frame_with_meta(noise(100, 60), usual_format(), {0, 300});
  add_crop_meta(in.get(), 20, 10, 40, 30);
  int id = 0;
  for (const auto& [x, y, width, height] :
       {std::tuple{25, 12, 5, 6}, {10, 35, 15, 20}, {60, 10, 9, 9}}) {
    auto* region =
        gst_buffer_add_video_region_of_interest_meta(in.get(), "tag", x, y, width, height);
    region->id = ++id;
    gst_video_region_of_interest_meta_add_param(region, gst_structure_new_empty("pose"));
  }
  const Ref<GstCaps> clock(gst_caps_new_empty_simple("timestamp/x-ptp"));
  gst_buffer_add_reference_timestamp_meta(in.get(), clock.get(), 77, GST_CLOCK_TIME_NONE);

  Rig rig;
  rig.negotiate(noise(40, 30));
  const Ref<GstBuffer> out = rig.convert(std::move(in));
  auto* inside = gst_buffer_get_video_region_of_interest_meta_id(out.get(), 1);
  fail_unless(inside && inside->x == 5 && inside->y == 2 && inside->w == 5 && inside->h == 6);
  fail_unless(gst_video_region_of_interest_meta_get_param(inside, "pose"));
  const auto* cut = gst_buffer_get_video_region_of_interest_meta_id(out.get(), 2);
  fail_unless(cut && cut->x == 0 && cut->y == 25 && cut->w == 5 && cut->h == 5);
  fail_if(gst_buffer_get_video_region_of_interest_meta_id(out.get(), 3));
  fail_unless(gst_buffer_get_reference_timestamp_meta(out.get(), clock.get()));
}
GST_END_TEST

// A meta of positions that can only copy itself would point at the wrong pixels.
GST_START_TEST(other_positions_are_kept_only_while_the_origin_stays) {
  const gchar* tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR, nullptr};
  register_meta("Corners", tags);
  Rig rig;
  rig.negotiate(noise(40, 30));
  for (const guint x : {0, 20}) {
    Ref<GstBuffer> in = frame_with_meta(noise(100, 60), usual_format(), {0, 300});
    add_crop_meta(in.get(), x, 0, 40, 30);
    gst_buffer_add_custom_meta(in.get(), "Corners");
    const Ref<GstBuffer> out = rig.convert(std::move(in));
    fail_unless((gst_buffer_get_custom_meta(out.get(), "Corners") != nullptr) == (x == 0));
  }
}
GST_END_TEST

static const Cases kCases("crop", [](TCase* cases) {
  add_test_of_each_path(cases, the_crop_is_applied_and_not_passed_on);
  add_test_of_each_path(cases, a_crop_smaller_than_the_caps_is_left_to_downstream);
  add_test_of_each_path(cases, a_crop_that_can_be_neither_applied_nor_passed_on_is_an_error);
  add_test_of_each_path(cases, an_overlay_moves_with_the_crop);
  add_test_of_each_path(cases, an_overhanging_crop_is_moved_inside_on_the_device_alone);
  tcase_add_test(cases, regions_of_interest_move_with_the_crop);
  tcase_add_test(cases, other_positions_are_kept_only_while_the_origin_stays);
});
