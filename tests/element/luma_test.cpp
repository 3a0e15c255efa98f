// The grey values of YUV, and where its range comes from.
#include <fcntl.h>
#include <gst/allocators/gstfdmemory.h>

#include <algorithm>

#include "support/memory_paths.hpp"
#include "support/pipeline.hpp"

namespace {

void negotiate_in(const PathRig& rig, const std::string& format, int width, int height,
                  const std::string& colorimetry) {
  rig.negotiate(video_caps(format, width, height, rig.path().from) +
                (colorimetry.empty() ? "" : ",colorimetry=" + colorimetry));
}

// The output for one frame from videotestsrc.
Bytes gray_of_pattern(const std::string& pattern, const std::string& format, int width, int height,
                      const std::string& more = "") {
  const std::string source = "videotestsrc num-buffers=1 pattern=" + pattern + " ! " +
                             video_caps(format, width, height) + more;
  return gray_rows(run_between(source, "fakesink").second.get(), width, height);
}

}  // namespace

// On a device frame, the odd offset makes the kernel take single pixels in place of groups.
GST_START_TEST(every_luma_value_in_both_ranges) {
  PathRig rig(__i__);
  for (const std::string& format : rig.formats()) {
    const LumaRamp ramp = luma_ramp(format);
    for (const std::string range : kRanges) {
      negotiate_in(rig, format, ramp.width, ramp.height, colorimetry_of(range));
      for (const std::size_t offset : {0, 1}) {
        const Layout layout{offset, ramp.width * pixel_size(format)};
        Ref<GstBuffer> in = rig.stored(laid_out(ramp.bytes, ramp.height, layout));
        add_video_meta(in.get(), format, ramp.width, ramp.height, layout);
        expect_same(gray_rows(rig.convert(std::move(in)).get(), ramp.width, ramp.height),
                    ramp.gray(range), format);
      }
    }
  }
}
GST_END_TEST

// Worked out from the formulas, to hold the reference itself. 210 and 502 give exact halves.
GST_START_TEST(known_values_of_8_and_10_bits) {
  struct Row {
    const char* format;
    const char* range;
    std::vector<int> luma;
    Bytes gray;
  };
  PathRig rig(0);
  for (const Row& row :
       {Row{"NV12", "limited", {0, 16, 17, 19, 20, 126, 235, 255}, {0, 0, 1, 3, 5, 128, 255, 255}},
        {"NV12", "full", {0, 1, 16, 235, 255}, {0, 1, 16, 235, 255}},
        {"P010_10LE",
         "limited",
         {0, 65, 66, 209, 210, 502, 940, 1023},
         {0, 0, 1, 42, 43, 128, 255, 255}},
        {"P010_10LE",
         "full",
         {0, 2, 3, 511, 512, 1020, 1021, 1023},
         {0, 0, 1, 127, 128, 254, 255, 255}}}) {
    Bytes bytes;
    for (const int luma : row.luma) {
      if (pixel_size(row.format) == 2) {
        bytes.insert(bytes.end(), {std::uint8_t(luma % 4 * 64), std::uint8_t(luma / 4)});
      } else {
        bytes.push_back(luma);
      }
    }
    const int width = int(row.luma.size());
    negotiate_in(rig, row.format, width, 1, colorimetry_of(row.range));
    Ref<GstBuffer> in = buffer_of(bytes);
    add_video_meta(in.get(), row.format, width, 1, {0, std::ssize(bytes)});
    expect_same(gray_rows(rig.convert(std::move(in)).get(), width, 1), row.gray, row.format);
  }
}
GST_END_TEST

// Each change is mid-stream. GStreamer's default matrix changes above 576 rows.
GST_START_TEST(only_the_range_in_the_caps_matters) {
  PathRig rig(__i__);
  unsigned seed = 0;
  for (const int height : {480, 720}) {
    for (const auto& [colorimetry, range] : {std::pair{"", "limited"},
                                             {"1:4:0:0", "full"},
                                             {"bt601", "limited"},
                                             {"1:3:5:1", "full"},
                                             {"bt709", "limited"},
                                             {"1:0:0:0", "full"},  // No matrix.
                                             {"2:0:0:0", "limited"},
                                             {"sRGB", "full"},
                                             {"0:3:5:1", "limited"},  // No range.
                                             {"bt2100-pq", "limited"},
                                             {"nonsense", "limited"}}) {
      const Picture picture = noise(16, height, ++seed);
      negotiate_in(rig, "NV12", 16, height, colorimetry);
      expect_gray(rig.convert(rig.frame_of(picture)).get(), picture, range);
    }
  }
}
GST_END_TEST

GST_START_TEST(odd_sizes_in_every_format) {
  PathRig rig(__i__);
  for (const std::string& format : rig.formats()) {
    for (const auto& [width, height] : {std::pair{1, 1}, {1, 2}, {3, 1}, {17, 3}, {1003, 769}}) {
      rig.expect_converts(noise(width, height), format);
    }
  }
}
GST_END_TEST

// GStreamer lays these frames out, so they do not rest on the tests' own idea of each format.
GST_START_TEST(one_picture_gives_the_same_bytes_in_every_format) {
  for (const auto& [width, height] : {std::pair{64, 48}, {1003, 769}}) {
    const Bytes expected = gray_of_pattern("zone-plate kx2=20 ky2=20", "NV12", width, height);
    fail_unless(std::ranges::min(expected) == 0 && std::ranges::max(expected) == 255);
    for (const std::string& format : formats()) {
      if (format != "P010_10LE") {  // Its two extra bits are not zero.
        expect_same(gray_of_pattern("zone-plate kx2=20 ky2=20", format, width, height), expected,
                    format);
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(red_keeps_the_luma_of_its_matrix) {
  expect_same(gray_of_pattern("red", "I420", 8, 2, ",colorimetry=bt601"), Bytes(16, 76));
  expect_same(gray_of_pattern("red", "I420", 8, 2, ",colorimetry=bt709"), Bytes(16, 55));
}
GST_END_TEST

// Cameras may give each plane a memory of its own.
GST_START_TEST(chroma_is_not_even_mapped) {
  const Picture picture = noise(64, 8);
  const Ref<GstAllocator> allocator(gst_fd_allocator_new());
  Rig rig;
  for (const char* format : {"NV12", "NV21", "NV16", "I420", "YV12", "Y42B", "Y444", "P010_10LE"}) {
    Ref<GstBuffer> in = buffer_of(packed(picture, format));
    gst_buffer_append_memory(
        in.get(), gst_fd_allocator_alloc(allocator.get(), open("/dev/null", O_WRONLY),
                                         chroma_size(format, 64, 8), GST_FD_MEMORY_FLAG_NONE));
    rig.negotiate(picture, format);
    expect_gray(rig.convert(std::move(in)).get(), picture);
  }
}
GST_END_TEST

GST_START_TEST(it_has_the_shared_properties_and_no_method) {
  const Element element;
  const auto has = [&](const char* name) {
    return g_object_class_find_property(G_OBJECT_GET_CLASS(element.get()), name) != nullptr;
  };
  fail_unless(has("backend") && has("cuda-device-id") && has("n-threads") && has("timing") &&
              has("stats"));
  fail_if(has("method"));
}
GST_END_TEST

static const Cases kCases("luma", kYuvElements, [](TCase* cases) {
  add_test_of_each_path(cases, every_luma_value_in_both_ranges);
  tcase_add_test(cases, known_values_of_8_and_10_bits);
  add_test_of_each_path(cases, only_the_range_in_the_caps_matters);
  add_test_of_each_path(cases, odd_sizes_in_every_format);
  tcase_add_test(cases, one_picture_gives_the_same_bytes_in_every_format);
  tcase_add_test(cases, red_keeps_the_luma_of_its_matrix);
  tcase_add_test(cases, chroma_is_not_even_mapped);
  if (!testing_cudatogray) {
    tcase_add_test(cases, it_has_the_shared_properties_and_no_method);
  }
});
