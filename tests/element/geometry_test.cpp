// The crop, the direction and the borders: their pixels, their caps, and changes in mid-stream.
#include <gst/controller/controller.h>

#include "support/frame_rig.hpp"
#include "support/size_pairs.hpp"

namespace {

// Counts the caps events and the allocation queries that leave the element.
class Negotiations {
 public:
  explicit Negotiations(const Rig& rig) : pad_(rig.pad("src")) {
    const auto note = +[](GstPad*, GstPadProbeInfo* info, gpointer count) {
      *static_cast<int*>(count) += GST_IS_EVENT(info->data)
                                       ? GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS
                                       : GST_QUERY_TYPE(info->data) == GST_QUERY_ALLOCATION;
      return GST_PAD_PROBE_OK;
    };
    const auto kinds =
        GstPadProbeType(GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM);
    probe_ = gst_pad_add_probe(pad_.get(), kinds, note, &count, nullptr);
  }
  ~Negotiations() { gst_pad_remove_probe(pad_.get(), probe_); }

  int count = 0;

 private:
  Ref<GstPad> pad_;
  gulong probe_;
};

Ref<GstBuffer> tight_buffer(const FrameRig& rig, const Frame& frame) {
  return rig.buffer_for(frame, stacked(frame));
}

void push_orientation(const Rig& rig, const char* orientation, GstTagScope scope) {
  GstTagList* tags =
      gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, orientation, GST_TAG_TITLE, "clip", nullptr);
  gst_tag_list_set_scope(tags, scope);
  fail_unless(gst_harness_push_event(rig.harness(), gst_event_new_tag(tags)));
}

std::string orientation_downstream(const Rig& rig) {
  const Ref<GstEvent> event(gst_pad_get_sticky_event(rig.harness()->sinkpad, GST_EVENT_TAG, 0));
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event.get(), &tags);
  const char* orientation = "";
  gst_tag_list_peek_string_index(tags, GST_TAG_IMAGE_ORIENTATION, 0, &orientation);
  fail_unless_equals_int(gst_tag_list_get_tag_size(tags, GST_TAG_TITLE), 1);
  return orientation;
}

void expect_overlay(GstVideoOverlayComposition* overlay, std::array<int, 4> place,
                    const Frame& pixels) {
  GstVideoOverlayRectangle* rectangle = gst_video_overlay_composition_get_rectangle(overlay, 0);
  gint x = 0;
  gint y = 0;
  guint width = 0;
  guint height = 0;
  gst_video_overlay_rectangle_get_render_rectangle(rectangle, &x, &y, &width, &height);
  fail_unless((place == std::array{x, y, int(width), int(height)}));
  GstBuffer* own = gst_video_overlay_rectangle_get_pixels_unscaled_raw(
      rectangle, GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE);
  expect_same(frame_in(own, "BGRA", pixels.width, pixels.height).tight(), pixels.tight());
}

}  // namespace

GST_START_TEST(random_geometries_follow_the_formulas) {
  Dice dice(chosen_seed() * 10 + __i__);
  FrameRig rig(__i__);
  for (int turn = 0; turn < 24; ++turn) {
    const std::string format =
        rig.from_host() ? dice.among(std::array{"RGB", "NV12", "grbg", "GBR", "GRAY16_LE", "YUY2"})
                        : dice.among(std::array{"RGB", "NV12"});
    const Frame frame =
        random_frame(format, int(dice.between(2, 90)) * 2, int(dice.between(2, 40)) * 2, turn);
    Recipe recipe = with_random_geometry(dice, frame, {dice.among(kOutputs), dice.among(kRanges)});
    if (recipe.width == 0 && !recipe.output.format.starts_with("GRAY")) {
      recipe.output = {};
    }
    rig.check(frame, recipe);
  }
}
GST_END_TEST

// Large enough for bands and threads, which count the input's rows and not the output's.
GST_START_TEST(large_frames_keep_their_rows_in_order) {
  FrameRig rig(__i__);
  const Frame frame = random_frame("RGBx", 1100, 900);
  for (const Recipe& recipe :
       {Recipe{.quarters = 1},
        Recipe{.width = 300, .height = 401, .scale_method = "bilinear", .mirror = true},
        Recipe{.width = 1000,
        .height = 1000,
        .crop = {{3, 5, 1090, 890}},
        .quarters = 2,
        .border = 9}}) {
    rig.check(frame, recipe);
  }
}
GST_END_TEST

GST_START_TEST(a_moving_crop_negotiates_and_allocates_nothing) {
  Dice dice(1);
  FrameRig rig(__i__);
  const Frame frame = random_frame("RGB", 120, 80);
  for (const bool has_size : {false, true}) {
    Recipe recipe{
        .width = has_size ? 120 : 0, .height = has_size ? 80 : 0, .crop = {{0, 0, 30, 20}}};
    rig.check(frame, recipe);
    const guint64 allocations = rig.stats().device_allocations;
    const Negotiations negotiations(rig);
    for (int turn = 0; turn < 8; ++turn) {
      const auto between = [&](int least, int most) { return int(dice.between(least, most)); };
      recipe.crop = {between(0, 60), between(0, 40), has_size ? between(1, 60) : 30,
                     has_size ? between(1, 40) : 20};
      rig.set_properties(recipe);
      rig.check(tight_buffer(rig, frame), frame, recipe);
    }
    fail_unless_equals_int(negotiations.count, 0);
    fail_unless_equals_int(rig.stats().device_allocations, allocations);
  }
}
GST_END_TEST

GST_START_TEST(a_free_size_follows_the_properties_from_frame_to_frame) {
  FrameRig rig(__i__);
  const Frame frame = random_frame("GRAY8", 40, 24);
  rig.check(frame);
  for (const Recipe& recipe : {Recipe{.crop = {{1, 2, 9, 7}}}, Recipe{.crop = {{1, 2, 10, 7}}},
                               Recipe{.crop = {{1, 2, 10, 7}}, .quarters = 3},
                               Recipe{.quarters = 1}, Recipe{.mirror = true}, Recipe{}}) {
    rig.set_properties(recipe);
    rig.check(tight_buffer(rig, frame), frame, recipe);
  }
}
GST_END_TEST

GST_START_TEST(a_control_source_moves_the_crop) {
  FrameRig rig(0);
  const Frame frame = random_frame("RGB", 64, 16);
  Recipe recipe{.crop = {{0, 2, 16, 8}}};
  rig.prepare(frame, recipe);
  const Ref<GstControlSource> source(gst_interpolation_control_source_new());
  g_object_set(source.get(), "mode", GST_INTERPOLATION_MODE_LINEAR, nullptr);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), 0, 0);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), 4 * GST_SECOND,
                                     40);
  gst_object_add_control_binding(
      GST_OBJECT(rig.get()),
      gst_direct_control_binding_new_absolute(GST_OBJECT(rig.get()), "crop-x", source.get()));
  for (int second = 0; second <= 4; ++second) {
    Ref<GstBuffer> in = tight_buffer(rig, frame);
    in->pts = second * GST_SECOND;
    recipe.crop = {10 * second, 2, 16, 8};
    rig.check(std::move(in), frame, recipe);
  }
}
GST_END_TEST

GST_START_TEST(the_caps_follow_the_whole_geometry) {
  struct Row {
    const char *properties, *input, *asked, *expected;
  };
  for (const auto [properties, input, asked, expected] :
       {Row{"crop=<2,2,30,20>", "", "", "width=30,height=20"},
        {"crop=<2,2,30,20>", "", ",width=60", "width=60,height=40"},
        {"crop=<2,2,30,20>", "", ",width=10,height=10", "pixel-aspect-ratio=3/2"},
        {"video-direction=90r", ",pixel-aspect-ratio=4/3", "",
         "width=40,height=80,pixel-aspect-ratio=3/4"},
        {"video-direction=90l", ",pixel-aspect-ratio=2/1", ",width=20,pixel-aspect-ratio=1/1",
         "height=80"},
        {"video-direction=180", ",pixel-aspect-ratio=4/3", "",
         "width=80,height=40,pixel-aspect-ratio=4/3"},
        {"add-borders=true", ",pixel-aspect-ratio=1/1", ",width=50,height=50",
         "pixel-aspect-ratio=1/1"},
        {"video-direction=horiz", ",interlace-mode=interleaved", "", "interlace-mode=interleaved"},
        {"video-direction=vert", ",interlace-mode=interleaved", "", "interlace-mode=progressive"},
        {"crop=<0,1,80,20>", ",interlace-mode=interleaved", "", "interlace-mode=progressive"}}) {
    FrameRig rig(0, properties);
    gst_harness_set_sink_caps_str(rig.harness(),
                                  (std::string("video/x-raw,format=GRAY8") + asked).c_str());
    rig.negotiate(video_caps("GRAY8", 80, 40) + input);
    rig.convert(tight_buffer(rig, random_frame("GRAY8", 80, 40)));
    const Ref<GstCaps> caps = rig.output_caps();
    g_autofree gchar* text = gst_caps_to_string(caps.get());
    fail_unless(
        gst_caps_is_subset(caps.get(), caps_of(std::string("video/x-raw,") + expected).get()),
        "%s gave %s", properties, text);
  }
}
GST_END_TEST

// Pixels that are twice as wide as high make a picture of 20x20 twice as wide too.
GST_START_TEST(borders_keep_the_shape_that_is_shown) {
  for (const int quarters : {0, 1}) {
    FrameRig rig(0, quarters == 0 ? "add-borders=true" : "add-borders=true video-direction=90r");
    gst_harness_set_sink_caps_str(rig.harness(),
                                  "video/x-raw,width=8,height=8,pixel-aspect-ratio=1/1");
    rig.negotiate(video_caps("GRAY8", 20, 20) + ",pixel-aspect-ratio=2/1");
    Frame white("GRAY8", 20, 20);
    std::ranges::fill(white.planes[0].bytes, 255);
    const Bytes gray = frame_in(rig.convert(tight_buffer(rig, white)).get(), "GRAY8", 8, 8).tight();
    for (int pixel = 0; pixel < 64; ++pixel) {
      const int place = quarters == 0 ? pixel / 8 : pixel % 8;
      fail_unless_equals_int(gray[pixel], place >= 2 && place < 6 ? 255 : 0);
    }
  }
}
GST_END_TEST

GST_START_TEST(auto_follows_the_tag_and_clears_it) {
  FrameRig rig(0, "video-direction=auto");
  fail_unless(GST_IS_VIDEO_DIRECTION(rig.get()));
  const Frame frame = random_frame("RGB", 12, 8);
  rig.negotiate(video_caps("RGB", 12, 8));
  const auto expect = [&](int quarters, bool mirror, const std::string& tag) {
    rig.check(tight_buffer(rig, frame), frame, {.quarters = quarters, .mirror = mirror});
    const std::string sent = orientation_downstream(rig);
    fail_unless_equals_string(sent.c_str(), tag.c_str());
  };
  push_orientation(rig, "rotate-90", GST_TAG_SCOPE_STREAM);
  expect(1, false, "rotate-0");
  rig.set("video-direction", "identity");
  expect(0, false, "rotate-90");
  rig.set("video-direction", "auto");
  expect(1, false, "rotate-0");
  push_orientation(rig, "rotate-180", GST_TAG_SCOPE_GLOBAL);
  expect(1, false, "rotate-0");
  push_orientation(rig, "flip-rotate-0", GST_TAG_SCOPE_STREAM);
  expect(0, true, "rotate-0");

  gst_harness_push_event(rig.harness(), gst_event_new_stream_start("the next file"));
  rig.negotiate(video_caps("RGB", 12, 8));
  rig.check(tight_buffer(rig, frame), frame, {});
}
GST_END_TEST

GST_START_TEST(a_bad_crop_is_an_error_that_says_what_was_expected) {
  const Frame frame = random_frame("RGB", 20, 10);
  for (const auto& [crop, complaint] :
       {std::pair{"<15,0,6,4>", "within the picture of 20x10, but is 6x4 at x=15, y=0"},
        {"<0,0,20,11>", "within the picture of 20x10"},
        {"<0,0,0,0>", "a width and a height from 1"},
        {"<-1,0,4,4>", "an x and a y from 0"},
        {"<1,1,2147483647,2>", "each up to 262144"},
        {"<1,2,3>", "but has 3 numbers"}}) {
    FrameRig rig(0);
    rig.set("crop", crop);
    rig.negotiate(video_caps("RGB", 20, 10));
    fail_unless_equals_int(rig.push(tight_buffer(rig, frame)), GST_FLOW_ERROR);
    expect_contains(rig.only_error(), complaint);
    fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
  }
}
GST_END_TEST

// 100x60 is cropped to 40x20, halved, turned right to 10x20, and put in the middle of 30x20.
GST_START_TEST(positions_follow_the_whole_geometry) {
  FrameRig rig(0);
  const Frame frame = random_frame("GRAY8", 100, 60);
  rig.prepare(frame,
              {.width = 30, .height = 20, .crop = {{50, 10, 40, 20}}, .quarters = 1, .border = 0});
  Ref<GstBuffer> in = tight_buffer(rig, frame);
  gst_buffer_add_video_region_of_interest_meta(in.get(), "tag", 54, 12, 10, 4)->id = 1;
  gst_buffer_add_video_region_of_interest_meta(in.get(), "tag", 0, 0, 50, 60)->id = 2;
  const Frame logo = random_frame("BGRA", 3, 2);
  const Ref<GstBuffer> pixels = tight_buffer(rig, logo);
  g_autoptr(GstVideoOverlayRectangle) rectangle = gst_video_overlay_rectangle_new_raw(
      pixels.get(), 54, 12, 10, 4, GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE);
  g_autoptr(GstVideoOverlayComposition) overlay = gst_video_overlay_composition_new(rectangle);
  gst_buffer_add_video_overlay_composition_meta(in.get(), overlay);
  const Ref<GstBuffer> out = rig.convert(std::move(in));

  const auto* region = gst_buffer_get_video_region_of_interest_meta_id(out.get(), 1);
  fail_unless((std::array{region->x, region->y, region->w, region->h} ==
               std::array<guint, 4>{17, 2, 2, 5}));
  fail_if(gst_buffer_get_video_region_of_interest_meta_id(out.get(), 2));
  Frame turned("BGRA", 2, 3);
  for (auto next = turned.planes[0].bytes.begin(); const long pixel : {3, 0, 4, 1, 5, 2}) {
    next = std::copy_n(&logo.planes[0].bytes[4 * pixel], 4, next);
  }
  expect_overlay(gst_buffer_get_video_overlay_composition_meta(out.get())->overlay, {17, 2, 2, 5},
                 turned);

  gst_harness_push_upstream_event(
      rig.harness(), gst_navigation_event_new_mouse_move(19, 2, GST_NAVIGATION_MODIFIER_NONE));
  std::array<gdouble, 2> pointer{};
  while (const Ref<GstEvent> event{gst_harness_try_pull_upstream_event(rig.harness())}) {
    if (GST_EVENT_TYPE(event.get()) == GST_EVENT_NAVIGATION) {
      gst_navigation_event_get_coordinates(event.get(), &pointer[0], &pointer[1]);
    }
  }
  fail_unless((pointer == std::array{54., 12.}));
}
GST_END_TEST

GST_START_TEST(no_overlay_reaches_into_the_borders) {
  FrameRig rig(0);
  const Frame frame = random_frame("GRAY8", 20, 30);
  rig.prepare(frame, {.width = 20, .height = 20, .crop = {{0, 0, 20, 10}}, .border = 0});
  const Frame logo = random_frame("BGRA", 4, 4);
  const Ref<GstBuffer> pixels = tight_buffer(rig, logo);
  g_autoptr(GstVideoOverlayComposition) overlay = gst_video_overlay_composition_new(nullptr);
  for (const int y : {10, 7}) {
    g_autoptr(GstVideoOverlayRectangle) rectangle = gst_video_overlay_rectangle_new_raw(
        pixels.get(), 2, y, 4, 4, GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE);
    gst_video_overlay_composition_add_rectangle(overlay, rectangle);
  }
  Ref<GstBuffer> in = tight_buffer(rig, frame);
  gst_buffer_add_video_overlay_composition_meta(in.get(), overlay);
  const Ref<GstBuffer> out = rig.convert(std::move(in));
  GstVideoOverlayComposition* moved =
      gst_buffer_get_video_overlay_composition_meta(out.get())->overlay;
  fail_unless_equals_int(gst_video_overlay_composition_n_rectangles(moved), 1);
  expect_overlay(moved, {2, 12, 4, 3}, part_of(logo, 0, 0, 4, 3));
}
GST_END_TEST

GST_START_TEST(alternate_fields_are_cropped_by_the_lines_of_their_frame) {
  const std::string fields = "video/x-raw(format:Interlaced),interlace-mode=alternate";
  const Frame field = random_frame("GRAY8", 16, 12);
  Rig rig("crop=<4,4,8,16> video-direction=horiz");
  gst_harness_set_sink_caps_str(rig.harness(), fields.c_str());
  rig.negotiate(fields + ",format=GRAY8,width=16,height=24");
  expect_same(bytes_of(rig.convert(buffer_of(field.tight())).get()),
              reference_frame(field, {.crop = {{4, 2, 8, 8}}, .mirror = true}).tight());
  rig.set("crop-y", "3");
  rig.expect_refused(buffer_of(field.tight()), "starts on an even line");
}
GST_END_TEST

GST_START_TEST(the_crop_counts_from_that_of_a_meta) {
  FrameRig rig(__i__);
  const Frame whole = random_frame("RGB", 100, 60);
  const Frame part = part_of(whole, 5, 9, 33, 21);
  const Recipe recipe{.crop = {{3, 1, 20, 10}}, .mirror = true};
  for (const Frame* described : {&whole, &part}) {
    rig.prepare(*described, recipe);
    Ref<GstBuffer> in = tight_buffer(rig, whole);
    add_crop_meta(in.get(), 5, 9, 33, 21);
    fail_if(gst_buffer_get_video_crop_meta(rig.check(std::move(in), part, recipe).get()));
  }
}
GST_END_TEST

static const Cases kCases("geometry", kOnce, [](TCase* cases) {
  add_test_of_each_path(cases, random_geometries_follow_the_formulas);
  add_test_of_each_path(cases, large_frames_keep_their_rows_in_order);
  add_test_of_each_path(cases, a_moving_crop_negotiates_and_allocates_nothing);
  add_test_of_each_path(cases, a_free_size_follows_the_properties_from_frame_to_frame);
  add_test_of_each_path(cases, the_crop_counts_from_that_of_a_meta);
  tcase_add_test(cases, a_control_source_moves_the_crop);
  tcase_add_test(cases, the_caps_follow_the_whole_geometry);
  tcase_add_test(cases, borders_keep_the_shape_that_is_shown);
  tcase_add_test(cases, auto_follows_the_tag_and_clears_it);
  tcase_add_test(cases, a_bad_crop_is_an_error_that_says_what_was_expected);
  tcase_add_test(cases, positions_follow_the_whole_geometry);
  tcase_add_test(cases, no_overlay_reaches_into_the_borders);
  tcase_add_test(cases, alternate_fields_are_cropped_by_the_lines_of_their_frame);
});
