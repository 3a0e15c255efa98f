// Pixels and layouts, along each route between system memory and CUDAMemory.
#include "support/band_edges.hpp"
#include "support/device.hpp"
#include "support/fixed_pool.hpp"
#include "support/source_pool.hpp"

GST_START_TEST(every_format_and_size_converts) {
  MemoryRig rig(kRoutes[__i__].first, kRoutes[__i__].second);
  for (const std::string& format : rig.formats()) {
    for (const auto& [width, height] : {std::pair{1, 1}, {5, 3}, {512, 9}, {513, 9}, {321, 241}}) {
      rig.expect_converts(noise(width, height), format);
    }
  }
  rig.expect_converts(noise(1003, 769));
}
GST_END_TEST

GST_START_TEST(all_colors_convert_on_the_device) {
  MemoryRig(kCudaMemory, kCudaMemory).expect_converts(all_colors());
}
GST_END_TEST

GST_START_TEST(band_edges_from_the_host_to_the_device) {
  const auto [width, height] = kBandEdges.at(__i__);
  MemoryRig rig(kSystemMemory, kCudaMemory);
  rig.expect_converts(noise(width, height));

  const Picture picture = noise(width, height, 1);
  const Bytes pixels = bytes_of(default_frame(picture).get());
  const SourcePool pool(rig.harness());
  Ref<GstBuffer> pinned = pool.acquire();
  gst_buffer_fill(pinned.get(), 0, pixels.data(), pixels.size());
  rig.expect_output(rig.convert(std::move(pinned)).get(), picture);
}
GST_END_TEST

GST_START_TEST(band_edges_from_the_device_to_pageable_memory) {
  const auto [width, height] = kBandEdges.at(__i__);
  const Ref<GstBuffer> pageable = buffer_of(Bytes((width + 3UL) * height));
  MemoryRig rig(kCudaMemory, kSystemMemory);
  rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(pageable.get(), query); };
  rig.expect_converts(noise(width, height));
}
GST_END_TEST

GST_START_TEST(only_a_side_on_the_host_has_a_copy_to_time) {
  const auto& [from, to] = kRoutes[__i__];
  MemoryRig rig(from, to, "timing=true");
  rig.expect_converts(noise(641, 481));
  fail_unless((rig.stat("mean-upload-time") > 0) == (from == kSystemMemory));
  fail_unless(rig.stat("mean-kernel-time") > 0);
  fail_unless((rig.stat("mean-download-time") > 0) == (to == kSystemMemory));
}
GST_END_TEST

GST_START_TEST(only_a_side_on_the_host_is_staged) {
  const auto& [from, to] = kRoutes[__i__];
  MemoryRig rig(from, to);
  for (unsigned seed = 0; seed < 5; ++seed) {
    rig.expect_converts(noise(33, 7, seed));
  }
  fail_unless_equals_uint64(rig.stats().device_allocations,
                            (from == kSystemMemory) + (to == kSystemMemory));
}
GST_END_TEST

GST_START_TEST(kinds_of_memory_change_mid_stream) {
  MemoryRig rig(kSystemMemory, kSystemMemory);
  unsigned seed = 0;
  for (const int route : {0, 1, 3, 2, 0, 3, 0, 2, 1, 2, 3, 1, 0}) {
    rig.set_path(path_between(kRoutes[route].first, kRoutes[route].second));
    rig.expect_converts(noise(33, 7, ++seed));
  }
}
GST_END_TEST

GST_START_TEST(device_input_downstream_of_anything_gives_system_memory) {
  const Picture picture = noise(33, 7);
  MemoryRig rig(kCudaMemory, kSystemMemory);
  gst_harness_set_sink_caps_str(rig.harness(), "ANY");
  rig.negotiate_for(picture);
  const Ref<GstBuffer> out = rig.convert(rig.frame_of(picture));
  fail_unless(memories_of(rig.output_caps().get()) == std::vector{kSystemMemory});
  fail_unless_equals_int(gst_buffer_get_size(out.get()), 36UL * 7);
  expect_gray(out.get(), picture);
}
GST_END_TEST

GST_START_TEST(device_rows_are_where_the_meta_says) {
  const Picture picture = noise(70, 9);
  MemoryRig rig(kCudaMemory, kCudaMemory);
  rig.negotiate_for(picture);
  for (const Layout layout : {Layout{0, 210}, {1, 256}, {64, 2048}, {7, 211}}) {
    Ref<GstBuffer> in = blank_device_frame(rig.context().get(), usual_format(), 4096, 9);
    GstVideoMeta* meta = gst_buffer_get_video_meta(in.get());
    meta->width = picture.width;
    meta->offset[0] = layout.offset;
    meta->stride[0] = gint(layout.stride);
    upload(picture, usual_format(), in.get());
    rig.expect_output(rig.convert(std::move(in)).get(), picture);
  }
}
GST_END_TEST

// The frame's memory alone, in a new buffer.
static Ref<GstBuffer> without_meta(const Ref<GstBuffer>& frame) {
  return Ref<GstBuffer>(gst_buffer_copy_region(frame.get(), GST_BUFFER_COPY_MEMORY, 0, -1));
}

GST_START_TEST(without_a_meta_the_memory_gives_the_pitch) {
  const Picture picture = noise(33, 7);
  for (const std::string& caps : {kCudaMemory, kSystemMemory}) {
    MemoryRig rig(caps, kCudaMemory);
    rig.negotiate_for(picture);
    Ref<GstBuffer> in = without_meta(device_frame(rig.context().get(), picture));
    rig.expect_output(rig.convert(std::move(in)).get(), picture);
  }
}
GST_END_TEST

GST_START_TEST(cuda_memory_written_by_the_cpu_converts) {
  const Picture picture = noise(33, 7);
  // cudadownload passes CUDA memory on under system caps.
  for (const std::string& caps : {kCudaMemory, kSystemMemory}) {
    MemoryRig rig(caps, kSystemMemory);
    rig.negotiate_for(picture);
    Ref<GstBuffer> in = blank_device_frame(rig.context().get(), usual_format(), 33, 7);
    const int pitch = gst_buffer_get_video_meta(in.get())->stride[0];
    const Bytes rows = laid_out(packed(picture, usual_format()), 7, {0, pitch});
    gst_buffer_fill(in.get(), 0, rows.data(), rows.size());
    rig.expect_output(rig.convert(std::move(in)).get(), picture);
  }
}
GST_END_TEST

GST_START_TEST(bad_device_frames_are_refused) {
  const Picture picture = noise(33, 7);
  MemoryRig rig(kCudaMemory, kCudaMemory);
  const auto expect_refused = [&](Ref<GstBuffer> frame, const std::string& complaint) {
    rig.negotiate_for(picture);
    rig.expect_refused(std::move(frame), complaint);
    rig.restart();
    rig.expect_converts(picture);
  };
  const auto with_rows = [&](gsize offset, gint stride) {
    Ref<GstBuffer> frame = rig.frame_of(picture);
    gst_buffer_get_video_meta(frame.get())->offset[0] = offset;
    gst_buffer_get_video_meta(frame.get())->stride[0] = stride;
    return frame;
  };
  const std::string other = rgb_or_yuv("RGBA", "YUY2");
  expect_refused(default_frame(picture),
                 "one GstCudaMemory, but the input buffer has SystemMemory");
  expect_refused(buffer_of({}), "has 0 memories");
  expect_refused(Ref<GstBuffer>(gst_buffer_append(rig.frame_of(picture).release(),
                                                  rig.frame_of(picture).release())),
                 "has 2 memories");
  expect_refused(rig.frame_of(noise(33, 6)), "video meta says 33x6 " + usual_format());
  expect_refused(without_meta(rig.frame_of(noise(32, 7))),
                 "CUDA memory says 32x7 " + usual_format());
  expect_refused(without_meta(rig.frame_of(picture, other)), "CUDA memory says 33x7 " + other);
  expect_refused(with_rows(0, rgb_or_yuv(98, 32)),
                 rgb_or_yuv("a stride of at least 99", "a stride of at least 33"));
  expect_refused(with_rows(0, 1 << 20), "with stride 1048576 needs");
  expect_refused(with_rows(1 << 20, 512), "from offset 1048576");
}
GST_END_TEST

static const Cases kCases("device-frames", [](TCase* cases) {
  tcase_add_loop_test(cases, every_format_and_size_converts, 0, kRoutes.size());
  if (testing_rgb) {
    tcase_add_test(cases, all_colors_convert_on_the_device);
  }
  tcase_add_loop_test(cases, band_edges_from_the_host_to_the_device, 0, kBandEdges.size());
  tcase_add_loop_test(cases, band_edges_from_the_device_to_pageable_memory, 0, kBandEdges.size());
  tcase_add_loop_test(cases, only_a_side_on_the_host_has_a_copy_to_time, 0, kRoutes.size());
  tcase_add_loop_test(cases, only_a_side_on_the_host_is_staged, 0, kRoutes.size());
  tcase_add_test(cases, kinds_of_memory_change_mid_stream);
  tcase_add_test(cases, device_input_downstream_of_anything_gives_system_memory);
  tcase_add_test(cases, device_rows_are_where_the_meta_says);
  tcase_add_test(cases, without_a_meta_the_memory_gives_the_pitch);
  tcase_add_test(cases, cuda_memory_written_by_the_cpu_converts);
  tcase_add_test(cases, bad_device_frames_are_refused);
});
