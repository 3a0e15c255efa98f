// Frames as applications, cameras and decoders really send them.
#include <gst/allocators/gstfdmemory.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "support/memory_paths.hpp"
#include "support/pipeline.hpp"

GST_START_TEST(an_exact_size_without_a_meta_means_tight_rows) {
  PathRig rig(__i__);
  using Rows = std::vector<std::tuple<std::string, int, int, std::size_t>>;
  const Rows rgb = {
      {"BGR", 5, 3, 45}, {"RGB", 1, 1, 3}, {"RGB", 1, 4, 12}, {"RGB", 1283, 719, 2'767'431}};
  const Rows yuv = {{"NV12", 5, 3, 27},
                    {"NV21", 1, 4, 8},
                    {"I420", 1002, 770, 1'157'310},
                    {"YV12", 1283, 719, 1'384'717},
                    {"Y42B", 6, 3, 36},
                    {"Y444", 5, 3, 45},
                    {"YUY2", 5, 3, 30},
                    {"P010_10LE", 5, 3, 54}};
  for (const auto& [format, width, height, size] : rgb_or_yuv(rgb, yuv)) {
    const Picture picture = noise(width, height);
    rig.negotiate_for(picture, format);
    Ref<GstBuffer> in = rig.stored(tight_frame(picture, format));
    if (!rig.from_host()) {  // CUDAMemory has a pitch of its own, so there the meta must say it.
      add_video_meta(in.get(), format, width, height, {0, width * pixel_size(format)});
    }
    fail_unless_equals_uint64(gst_buffer_get_size(in.get()), size);
    expect_gray(rig.convert(std::move(in)).get(), picture);
  }
}
GST_END_TEST

GST_START_TEST(any_other_size_without_a_meta_means_default_strides) {
  Rig rig;
  const std::size_t whole = rgb_or_yuv(964 * 241, 324 * (242 + 121));
  for (const std::size_t size : {whole, whole - 1, whole + 4096}) {
    const Picture picture = noise(321, 241, size);
    Bytes in = laid_out(packed(picture, usual_format()), 241, {0, rgb_or_yuv(964, 324)});
    in.resize(size, kCanary);
    rig.negotiate(picture);
    const Ref<GstBuffer> out = rig.convert(buffer_of(in));
    fail_if(gst_buffer_get_video_meta(out.get()));
    expect_same(bytes_of(out.get()), zero_padded(reference_gray(picture), 241, 324));
  }
}
GST_END_TEST

GST_START_TEST(a_size_that_fits_a_wider_stride_gets_one_warning_for_each_caps) {
  struct Row {
    const char* format;
    int width, height;
    std::size_t size;
    const char* warning = nullptr;
  };
  const std::vector<Row> rgb = {
      {"RGB", 64, 48, 12'288,
       "a 64x48 RGB frame has 9216 bytes at the default stride of 192, but the input buffer has "
       "12288, as if its stride were 256; if the picture is sheared, give the stride in a "
       "GstVideoMeta"},
      {"BGR", 64, 48, 256 * 47 + 192, "were 256"},  // A part of a wider array.
      {"RGBA", 33, 7, 192UL * 7, "were 192"},
      {"RGB", 64, 48, 9216 + 4096},
      {"RGB", 33, 7, 700},
      {"RGB", 33, 1, 128}};
  const std::vector<Row> yuv = {
      {"NV12", 64, 48, 128UL * 72,
       "has 4608 bytes at the default stride of 64, but the input buffer has 9216"},
      {"I420", 100, 47, 128UL * 72, "were 128"},
      {"YV12", 100, 47, 128UL * 71, "were 128"},
      {"Y42B", 100, 48, 128UL * 96, "were 128"},
      {"Y444", 100, 48, 128UL * 144, "were 128"},
      {"YUY2", 100, 48, 256UL * 48, "were 256"},
      {"P010_10LE", 100, 48, 256UL * 72, "were 256"},
      {"NV12", 1000, 1080, 1024UL * 1088 * 3 / 2, "were 1024"},
      {"NV12", 1920, 1080, 1920UL * 1088 * 3 / 2},
      {"NV12", 284, 47, 284UL * 72},  // The default size, though it is also 71 rows of 288.
      {"NV12", 64, 48, 4608 + 4096}};
  Rig rig;
  for (const Row& row : rgb_or_yuv(rgb, yuv)) {
    const Picture picture = noise(row.width, row.height);
    Bytes in = bytes_of(default_frame(picture, row.format).get());
    in.resize(row.size, kCanary);
    rig.negotiate(picture, row.format);
    for (int frame = 0; frame < 3; ++frame) {
      expect_gray(rig.convert(buffer_of(in)).get(), picture);
      gst_harness_push_upstream_event(rig.harness(), gst_event_new_reconfigure());
    }
    const std::vector<std::string> warnings = rig.warnings();
    fail_unless(warnings.size() == (row.warning != nullptr ? 1 : 0), "%s of %zu bytes", row.format,
                row.size);
    if (row.warning != nullptr) {
      expect_contains(warnings[0], row.warning);
    }
  }
}
GST_END_TEST

GST_START_TEST(the_layout_may_change_with_every_frame) {
  PathRig rig(__i__);
  rig.negotiate_for(noise(321, 241));
  const guint64 allocations = rig.stats().device_allocations;
  unsigned seed = 0;
  for (const Layout layout : {Layout{64, 2048},
                              {0, rgb_or_yuv(963, 321)},
                              {0, rgb_or_yuv(964, 324)},
                              {5, 1001},
                              {4096, 65536}}) {
    for (const Layout directed : {layout, bottom_up(layout, 241)}) {
      const Picture picture = noise(321, 241, ++seed);
      expect_gray(rig.convert(rig.frame_of(picture, usual_format(), directed)).get(), picture);
    }
  }
  fail_unless_equals_uint64(rig.stats().device_allocations, allocations);
}
GST_END_TEST

GST_START_TEST(a_single_row_may_have_any_stride_that_holds_it) {
  PathRig rig(__i__);
  for (const int stride : {rgb_or_yuv(99, 33), rgb_or_yuv(-99, -33), G_MAXINT, G_MININT}) {
    const Picture picture = noise(33, 1, stride);
    rig.negotiate_for(picture);
    expect_gray(rig.convert(rig.frame_of(picture, usual_format(), {2, stride})).get(), picture);
  }
}
GST_END_TEST

GST_START_TEST(line_scan_frames) {
  PathRig rig(__i__);
  for (const auto& [width, height] :
       {std::pair{2, 100'000}, {40'000, 2}, {1, 262'144}, {262'144, 1}}) {
    rig.expect_converts(noise(width, height));
  }
}
GST_END_TEST

GST_START_TEST(a_buffer_of_several_memories) {
  Rig rig;
  rig.negotiate(noise(33, 7));
  const std::size_t end = 664 + 33 * pixel_size();
  unsigned seed = 0;
  for (const Layout layout : {Layout{64, 100}, bottom_up({64, 100}, 7)}) {
    for (const std::vector<std::size_t>& cuts :
         {std::vector<std::size_t>{64}, {65}, {10, 64, 164, 164, 500}, {0, end - 1}, {end}}) {
      const Picture picture = noise(33, 7, ++seed);
      const Ref<GstBuffer> in =
          in_pieces(frame_with_meta(picture, usual_format(), layout).get(), cuts);
      expect_gray(rig.convert(again(in)).get(), picture);
      fail_unless_equals_int(gst_buffer_n_memory(in.get()), cuts.size() + 1);
    }
  }
}
GST_END_TEST

GST_START_TEST(read_only_memory) {
  const Picture picture = noise(1284, 719);
  const Bytes pixels = tight_frame(picture);
  void* pages =
      mmap(nullptr, pixels.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::ranges::copy(pixels, static_cast<std::uint8_t*>(pages));
  fail_unless_equals_int(mprotect(pages, pixels.size(), PROT_READ), 0);

  Rig rig;
  rig.negotiate(picture);
  Ref<GstBuffer> in(gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, pages, pixels.size(), 0,
                                                pixels.size(), nullptr, nullptr));
  expect_gray(rig.convert(std::move(in)).get(), picture);
  munmap(pages, pixels.size());
}
GST_END_TEST

GST_START_TEST(memory_behind_a_file_descriptor) {
  const Picture picture = noise(1283, 719);
  const Layout layout{64, 4096};
  const Bytes bytes = laid_out(packed(picture, usual_format()), picture.height, layout);
  const int file = memfd_create("frame", 0);
  fail_unless_equals_int(write(file, bytes.data(), bytes.size()), std::ssize(bytes));

  const Ref<GstAllocator> allocator(gst_fd_allocator_new());
  Ref<GstBuffer> in(gst_buffer_new());
  gst_buffer_append_memory(in.get(), gst_fd_allocator_alloc(allocator.get(), file, bytes.size(),
                                                            GST_FD_MEMORY_FLAG_NONE));
  add_video_meta(in.get(), usual_format(), picture.width, picture.height, layout);
  Rig rig;
  rig.negotiate(picture);
  expect_gray(rig.convert(std::move(in)).get(), picture);
}
GST_END_TEST

GST_START_TEST(the_other_branch_of_a_tee_stays_in_color) {
  Ref<GstBuffer> color;
  Ref<GstBuffer> gray;
  const Pipeline pipeline("videotestsrc num-buffers=3 pattern=red ! " +
                              video_caps(usual_format(), 8, 4) + " ! tee name=split ! queue",
                          "fakesink split. ! queue ! fakesink name=color");
  pipeline.keep_first("gray", "src", gray);
  pipeline.keep_first("color", "sink", color);
  pipeline.run();
  Bytes expected = packed(plain(8, 4, red()));
  while (!testing_rgb && expected.size() < 48) {
    expected.insert(expected.end(), {90, 240});  // Red's chroma.
  }
  expect_same(bytes_of(color.get()), expected);
  expect_same(bytes_of(gray.get()), Bytes(32, 76));
}
GST_END_TEST

static const Cases kCases("inputs", [](TCase* cases) {
  add_test_of_each_path(cases, an_exact_size_without_a_meta_means_tight_rows);
  tcase_add_test(cases, any_other_size_without_a_meta_means_default_strides);
  tcase_add_test(cases, a_size_that_fits_a_wider_stride_gets_one_warning_for_each_caps);
  add_test_of_each_path(cases, the_layout_may_change_with_every_frame);
  add_test_of_each_path(cases, a_single_row_may_have_any_stride_that_holds_it);
  add_test_of_each_path(cases, line_scan_frames);
  tcase_add_test(cases, a_buffer_of_several_memories);
  tcase_add_test(cases, read_only_memory);
  tcase_add_test(cases, memory_behind_a_file_descriptor);
  tcase_add_test(cases, the_other_branch_of_a_tee_stays_in_color);
});
