// Interlaced video: two fields in a buffer, or one.
#include "support/memory_paths.hpp"

namespace {

constexpr guint kFieldFlags = guint{GST_VIDEO_BUFFER_FLAG_INTERLACED} | GST_VIDEO_BUFFER_FLAG_TFF |
                              GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD;

void negotiate_fields(const PathRig& rig, int width, int frame_height) {
  const char* kind = rig.from_host() ? "video/x-raw(format:Interlaced)"
                                     : "video/x-raw(memory:CUDAMemory,format:Interlaced)";
  rig.negotiate(video_caps(usual_format(), width, frame_height, kind) +
                ",interlace-mode=alternate");
}

GstVideoInfo output_info(const Rig& rig) {
  GstVideoInfo info;
  fail_unless(gst_video_info_from_caps(&info, rig.output_caps().get()));
  return info;
}

void expect_converts_with_flags(Rig& rig, Ref<GstBuffer> in, const Picture& picture, guint flags) {
  GST_BUFFER_FLAGS(in.get()) |= flags;
  const Ref<GstBuffer> out = rig.convert(std::move(in));
  expect_gray(out.get(), picture);
  fail_unless_equals_int(GST_BUFFER_FLAGS(out.get()) & kFieldFlags, flags);
}

}  // namespace

GST_START_TEST(interleaved_frames_keep_their_order_and_flags) {
  PathRig rig(__i__);
  rig.negotiate(video_caps(usual_format(), 33, 14, rig.path().from) +
                ",interlace-mode=interleaved,field-order=bottom-field-first");
  for (const guint flags : {kFieldFlags, 0U, guint{GST_VIDEO_BUFFER_FLAG_TFF}}) {
    const Picture picture = noise(33, 14, flags);
    expect_converts_with_flags(rig, rig.frame_of(picture), picture, flags);
  }
  const GstVideoInfo info = output_info(rig);
  fail_unless_equals_int(info.interlace_mode, GST_VIDEO_INTERLACE_MODE_INTERLEAVED);
  fail_unless_equals_int(GST_VIDEO_INFO_FIELD_ORDER(&info),
                         GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST);
}
GST_END_TEST

GST_START_TEST(alternate_fields_keep_their_parity) {
  PathRig rig(__i__);
  unsigned seed = 0;
  for (const int frame_height : {14, 13}) {
    negotiate_fields(rig, 33, frame_height);
    for (const int meta_height : {frame_height, 7}) {  // Producers differ on this.
      for (const guint flags :
           {GST_VIDEO_BUFFER_FLAG_TOP_FIELD, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD}) {
        const Picture field = noise(33, 7, ++seed);
        Ref<GstBuffer> in = rig.frame_of(field);
        gst_buffer_get_video_meta(in.get())->height = meta_height;
        expect_converts_with_flags(rig, std::move(in), field, flags);
      }
    }
    const GstVideoInfo info = output_info(rig);
    fail_unless(info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE);
    fail_unless_equals_int(info.height, frame_height);
    fail_unless(gst_caps_features_contains(gst_caps_get_features(rig.output_caps().get(), 0),
                                           GST_CAPS_FEATURE_FORMAT_INTERLACED));
  }
  rig.expect_converts(noise(33, 14));  // And back to whole frames.
}
GST_END_TEST

GST_START_TEST(a_field_without_a_meta_has_half_the_rows) {
  const Picture field = noise(33, 7);
  PathRig rig(0);
  negotiate_fields(rig, 33, 14);
  expect_gray(rig.convert(buffer_of(tight_frame(field))).get(), field);
  expect_same(bytes_of(rig.convert(default_frame(field)).get()),
              zero_padded(reference_gray(field), 7, 36));
  rig.expect_refused(buffer_of(Bytes(rgb_or_yuv(600, 400))),
                     rgb_or_yuv("a 33x7 RGB frame with stride 100 needs 699 bytes",
                                "a 33x7 NV12 frame without a video meta needs 430 bytes"));
}
GST_END_TEST

GST_START_TEST(a_fields_crop_counts_the_lines_of_its_frame) {
  const Picture field = noise(50, 10);
  PathRig rig(0);
  const auto cropped_at = [&](guint y) {
    Ref<GstBuffer> in = rig.frame_of(field);
    gst_buffer_get_video_meta(in.get())->height = 20;
    add_crop_meta(in.get(), 3, y, 33, 14);
    return in;
  };
  negotiate_fields(rig, 33, 14);
  expect_gray(rig.convert(cropped_at(6)).get(), part_of(field, 3, 3, 33, 7));
  rig.expect_refused(cropped_at(8), "must lie inside its frame, which is 50x20");
  rig.expect_refused(cropped_at(5), "must start on an even line");
}
GST_END_TEST

GST_START_TEST(flags_in_the_video_meta_carry_over) {
  PathRig rig(__i__);
  rig.downstream_allocation = [](GstQuery* query) {
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  };
  rig.negotiate(video_caps(usual_format(), 33, 14, rig.path().from) + ",interlace-mode=mixed");
  for (const auto flags :
       {GST_VIDEO_FRAME_FLAG_INTERLACED, GST_VIDEO_FRAME_FLAG_TFF, GST_VIDEO_FRAME_FLAG_NONE}) {
    Ref<GstBuffer> in = rig.frame_of(noise(33, 14));
    gst_buffer_get_video_meta(in.get())->flags = flags;
    fail_unless_equals_int(gst_buffer_get_video_meta(rig.convert(std::move(in)).get())->flags,
                           flags);
  }
}
GST_END_TEST

static const Cases kCases("interlacing", [](TCase* cases) {
  add_test_of_each_path(cases, interleaved_frames_keep_their_order_and_flags);
  add_test_of_each_path(cases, alternate_fields_keep_their_parity);
  tcase_add_test(cases, a_field_without_a_meta_has_half_the_rows);
  tcase_add_test(cases, a_fields_crop_counts_the_lines_of_its_frame);
  add_test_of_each_path(cases, flags_in_the_video_meta_carry_over);
});
