// The exact work that a frame in several bands gives CUDA.
#include "cuda/transfer_plan.hpp"
#include "fake_cuda/fixture.hpp"
#include "support/fixed_pool.hpp"
#include "support/frame_rig.hpp"
#include "support/source_pool.hpp"

namespace {

// Pageable memory on both sides, and one frame already through.
struct PageableRig : Rig {
  explicit PageableRig(const std::string& properties = "") : Rig(properties) {
    downstream_allocation = [&](GstQuery* query) { offer_copies_of(blank.get(), query); };
    convert(picture);
    machine = {};
  }

  const Picture picture = noise(1920, 1080);
  const Ref<GstBuffer> blank = buffer_of(Bytes(picture.pixels.size()));
};

}  // namespace

GST_START_TEST(pageable_frames_are_staged_and_allocate_nothing) {
  PageableRig rig;
  rig.convert(default_frame(rig.picture));
  fail_unless(machine.launches > 1);
  fail_unless_equals_int(machine.copies_of_pageable_memory, 0);
  fail_unless_equals_int(machine.timed_records, 0);
  rig.set("timing", "true");
  rig.convert(default_frame(rig.picture));
  fail_unless_equals_int(machine.device_allocations[0], 0);
  fail_unless_equals_int(machine.pinned_allocations, 0);
  fail_unless_equals_int(machine.events_created, 0);
  fail_unless_equals_int(fake_cuda::pending_operations(), 0);
}
GST_END_TEST

GST_START_TEST(staging_the_output_sleeps_for_a_late_band) {
  PageableRig rig;
  machine.is_busy = true;
  expect_gray(rig.convert(default_frame(rig.picture)).get(), rig.picture);
  fail_unless(machine.sleeps > 0 && machine.spinning_syncs == 0);
}
GST_END_TEST

GST_START_TEST(each_stage_is_the_sum_over_its_bands) {
  PageableRig rig;
  rig.set("timing", "true");
  rig.convert(default_frame(rig.picture));
  const int bands = machine.launches;
  fail_unless_equals_int(rig.stat("mean-upload-time"), bands * fake_cuda::kUploadTime.count());
  fail_unless_equals_int(rig.stat("mean-kernel-time"), bands * fake_cuda::kKernelTime.count());
  fail_unless_equals_int(rig.stat("mean-download-time"), bands * fake_cuda::kDownloadTime.count());
}
GST_END_TEST

GST_START_TEST(size_and_load_decide_the_bands_and_the_sleep) {
  struct Row {
    int width, height, busy_device;
    std::size_t bytes_ahead;
    int bands, sleeps;
  };
  for (const Row row : {Row{640, 480, 0, 0, 1, 0},
                        {1920, 1080, 0, 0, rgb_or_yuv(3, 2), 0},
                        {3840, 2160, 0, 0, rgb_or_yuv(5, 6), 0},

                        {1920, 1080, 0, 7'000'000, rgb_or_yuv(3, 2), 0},
                        {1920, 1080, 0, 20'000'000, 1, 1},
                        {1920, 1080, 1, 20'000'000, rgb_or_yuv(3, 2), 0}}) {
    const cudagray::PcieShare others(row.busy_device, row.bytes_ahead);
    Rig rig;
    rig.negotiate(video_caps(usual_format(), row.width, row.height));
    const SourcePool pool(rig.harness());
    machine = {};
    rig.convert(pool.acquire());
    fail_unless_equals_int(machine.launches, row.bands);
    fail_unless_equals_int(machine.sleeps, row.sleeps);
    fail_unless_equals_int(fake_cuda::pending_operations(), 0);
  }
}
GST_END_TEST

GST_START_TEST(a_bottom_up_crop_is_one_upload_of_the_cropped_part) {
  const Picture whole = noise(640, 480);
  const Picture part = part_of(whole, 11, 20, 101, 300);
  for (const bool can_pin : {true, false}) {
    machine = {};
    PathRig rig(__i__);
    Ref<GstBuffer> in = rig.frame_of(whole, usual_format(), bottom_up({0, 1920}, 480));
    add_crop_meta(in.get(), 11, 20, 101, 300);
    machine.can_pin = can_pin;
    rig.negotiate_for(part);
    machine.copies = 0;
    machine.uploaded_bytes = 0;
    const Ref<GstBuffer> out = rig.convert(std::move(in));
    fail_unless_equals_uint64(machine.uploaded_bytes,
                              rig.from_host() ? 101L * 300 * pixel_size() : 0);
    fail_unless(machine.copies <= 2 && machine.launches == 1);
    machine.can_pin = true;
    expect_gray(out.get(), part);
  }
}
GST_END_TEST

GST_START_TEST(only_the_first_plane_is_uploaded) {
  const Picture picture = noise(641, 481);
  Rig rig;
  for (const std::string& format : formats()) {
    machine = {};
    expect_gray(rig.convert(picture, format).get(), picture);
    fail_unless_equals_uint64(machine.uploaded_bytes, 641L * 481 * pixel_size(format));
  }
}
GST_END_TEST

GST_START_TEST(each_row_that_is_read_is_uploaded_once) {
  FrameRig rig(0);
  for (const auto& [format, bytes_a_pixel] :
       {std::pair{"rggb10le", 2}, {"GBRA", 3}, {"A420_10LE", 2}}) {
    machine = {};
    rig.check(random_frame(format, 1283, 719));
    fail_unless(machine.launches > 1);
    fail_unless_equals_uint64(machine.uploaded_bytes, 1283L * 719 * bytes_a_pixel);
  }
}
GST_END_TEST

GST_START_TEST(scaling_uploads_each_row_that_it_needs_once) {
  FrameRig rig(0);
  for (const auto& [format, method, height, bytes] : {std::tuple{"rggb10le", "area", 333, 2 * 720},
                                                      {"RGB", "area", 1000, 3 * 720},
                                                      {"RGB", "nearest", 180, 3 * 180}}) {
    machine = {};
    rig.check(random_frame(format, 1283, 720), Recipe().at(300, height, method));
    fail_unless(machine.launches > 1);
    fail_unless_equals_uint64(machine.uploaded_bytes, 1283L * bytes);
  }
}
GST_END_TEST

// Bayer needs a pixel more on each side, where there is one.
GST_START_TEST(only_the_crop_is_uploaded) {
  FrameRig rig(0);
  for (const auto& [format, quarters, bytes] : {std::tuple{"RGB", 0, 3 * 1000 * 700},
                                                {"RGB", 1, 3 * 1000 * 700},
                                                {"rggb", 0, 1002 * 701}}) {
    machine = {};
    rig.check(random_frame(format, 1283, 720),
              {.crop = {{101, 20, 1000, 700}}, .quarters = quarters});
    fail_unless_equals_uint64(machine.uploaded_bytes, bytes);
  }
}
GST_END_TEST

GST_START_TEST(a_failure_in_any_band_leaves_no_work_and_no_frame) {
  PageableRig rig(__i__ == 1 ? "n-threads=3 timing=true" : "n-threads=3");
  const cudagray::PcieShare others(0, __i__ == 2 ? 20'000'000 : 0);  // For the calls of a sleep.
  const Ref<GstBuffer> in = default_frame(rig.picture);
  for (int nth = 1;; ++nth) {
    machine = {};
    machine.fail_countdown = nth;
    const GstFlowReturn flow = rig.push(again(in));
    machine.fail_countdown = 0;
    fail_unless_equals_int(fake_cuda::pending_operations(), 0);
    if (machine.failed_call.empty()) {
      expect_gray(Ref<GstBuffer>(gst_harness_pull(rig.harness())).get(), rig.picture);
      break;
    }
    fail_unless_equals_int(flow, GST_FLOW_ERROR);
    fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
    expect_contains(rig.only_error(), machine.failed_call);
  }
}
GST_END_TEST

static const Cases kUploadCases("strided-upload", kEveryElement, [](TCase* cases) {
  use_fresh_machine(cases);
  tcase_add_test(cases, pageable_frames_are_staged_and_allocate_nothing);
  add_test_of_each_path(cases, a_bottom_up_crop_is_one_upload_of_the_cropped_part);
  tcase_add_test(cases, only_the_first_plane_is_uploaded);
});

static const Cases kCases("work", [](TCase* cases) {
  use_fresh_machine(cases);
  tcase_add_test(cases, staging_the_output_sleeps_for_a_late_band);
  tcase_add_test(cases, each_stage_is_the_sum_over_its_bands);
  tcase_add_test(cases, size_and_load_decide_the_bands_and_the_sleep);
  if (testing_rgb) {
    tcase_add_test(cases, each_row_that_is_read_is_uploaded_once);
    tcase_add_test(cases, scaling_uploads_each_row_that_it_needs_once);
    tcase_add_test(cases, only_the_crop_is_uploaded);
  }
  tcase_add_loop_test(cases, a_failure_in_any_band_leaves_no_work_and_no_frame, 0, 3);
});
