// Every input format to every output format: values, layouts and bands.
#include <algorithm>

#include "support/dice.hpp"
#include "support/frame_rig.hpp"
#include "support/pipeline.hpp"

namespace {

Frame row_of(const std::string& format, const std::vector<int>& words) {
  Frame frame(format, int(words.size()), 1);
  for (std::size_t x = 0; x < words.size(); ++x) {
    frame.planes[0].bytes[2 * x] = words[x] % 256;
    frame.planes[0].bytes[2 * x + 1] = words[x] / 256;
  }
  return frame;
}

// In any order, and each with a stride and a direction of its own.
std::vector<Layout> random_layouts(const Frame& frame, Dice& dice) {
  std::vector<Layout> layouts(frame.planes_read());
  const bool aligned = dice.one_in(2);
  const long first = dice.between(0, 2);
  std::size_t offset = 0;
  for (std::size_t turn = 0; turn < layouts.size(); ++turn) {
    const long row = frame.planes[0].row;
    const long stride =
        aligned ? (row + 15) / 16 * 16 + 16 * dice.between(0, 2) : row + dice.between(0, 9);
    offset += aligned ? 16 * dice.between(0, 2) : dice.between(0, 9);
    const Layout layout{offset, stride};
    layouts[(first + turn) % layouts.size()] =
        dice.one_in(3) ? bottom_up(layout, frame.height) : layout;
    offset += stride * frame.height;
  }
  return layouts;
}

}  // namespace

// Worked out from the formulas, to hold the reference itself.
GST_START_TEST(known_values_of_deep_formats) {
  struct Row {
    const char* format;
    Recipe recipe;
    std::vector<int> words;
    Bytes expected;
  };
  const Output deep{"GRAY16_LE"};
  FrameRig rig(0);
  for (const Row& row :
       {Row{"GRAY16_LE", {}, {0, 128, 129, 4095, 65535}, {0, 0, 1, 16, 255}},
        {"GRAY16_LE", {.significant_bits = 12}, {8, 9, 2048, 4095, 4096}, {0, 1, 128, 255, 255}},
        {"GRAY16_LE", {.significant_bits = 8}, {7, 255, 256}, {7, 255, 255}},
        {"GRAY16_BE", {deep}, {0x1234}, {0x12, 0x34}},
        {"GRAY16_LE", {deep, "full", "bt601", 10}, {1, 1023}, {64, 0, 255, 255}},
        {"Y444_10LE", {deep, "limited"}, {63, 65, 502, 941}, {0, 0, 75, 0, 0, 128, 255, 255}},
        {"Y444_16LE", {.significant_bits = 12}, {4095}, {16}},
        {"GRAY16_LE", {{"NV12", "limited"}}, {0, 32896, 65535}, {16, 126, 235}}}) {
    const Frame frame = row_of(row.format, row.words);
    const Ref<GstBuffer> out = rig.check(frame, row.recipe);
    expect_same(frame_in(out.get(), row.recipe.output.format, frame.width, 1).planes[0].bytes,
                row.expected, describe(frame, row.recipe));
  }
}
GST_END_TEST

// On a device frame, the odd offset makes the kernel take single pixels in place of groups.
GST_START_TEST(every_value_of_every_depth) {
  FrameRig rig(__i__);
  const auto check = [&](const std::string& format, int bits) {
    const Frame ramp = ramp_frame(format);
    for (const Output& output : kOutputs) {
      for (const char* range : kRanges) {
        const Recipe recipe{output, range, "bt601", bits};
        rig.check(ramp, recipe);
        if (!rig.from_host()) {
          rig.check(rig.buffer_for(ramp, stacked(ramp, 1)), ramp, recipe);
        }
      }
    }
  };
  for (int bits = 8; bits <= 16; ++bits) {
    check("GRAY16_LE", bits);
  }
  for (const char* format : {"GRAY8", "YUY2", "P010_10LE", "GRAY16_BE", "GBR", "RGBA64_LE"}) {
    check(format, 0);
  }
}
GST_END_TEST

GST_START_TEST(random_frames_of_every_format_in_random_layouts) {
  Dice dice(chosen_seed() * 100 + __i__);
  FrameRig rig(__i__);
  const std::vector<std::string> formats = offered_formats("cudatogray", !rig.from_host());
  for (std::size_t turn = 0; turn < 5 * formats.size(); ++turn) {
    const std::string& format = formats[turn % formats.size()];
    const Recipe recipe{dice.among(kOutputs), dice.among(kRanges), dice.among(kMethods),
                        dice.one_in(2) ? 0 : int(dice.between(8, 16))};
    const int least = is_bayer(format) ? 3 : 1;
    const int width = int(dice.one_in(4) ? 16 * dice.between(1, 9) : dice.between(least, 150));
    const int height = int(dice.between(least, 12));
    const int x = int(dice.one_in(3) ? dice.between(0, 17) : 0);
    const int y = int(dice.one_in(3) ? dice.between(0, 3) : 0);
    const Frame whole = random_frame(format, x + width, y + height, turn,
                                     depth_of(format) == 16 ? recipe.significant_bits : 0);
    rig.prepare(Frame(format, width, height), recipe);
    Ref<GstBuffer> in = rig.buffer_for(whole, random_layouts(whole, dice));
    if (x + y > 0) {
      add_crop_meta(in.get(), x, y, width, height);
    }
    if (rig.from_host() && dice.one_in(4)) {
      const long cut = dice.between(0, long(gst_buffer_get_size(in.get())));
      in = in_pieces(in.get(), {std::size_t(dice.between(0, cut)), std::size_t(cut)});
    }
    rig.check(std::move(in), part_of(whole, x, y, width, height), recipe);
  }
}
GST_END_TEST

GST_START_TEST(every_format_without_a_meta_is_tight_or_has_the_default_layout) {
  FrameRig rig(0);
  for (const std::string& format : offered_formats("cudatogray", false)) {
    for (const auto& [width, height] : {std::pair{5, 3}, {6, 5}, {68, 8}}) {
      const Frame frame = random_frame(format, width, height);
      rig.prepare(frame, {});
      rig.check(rig.stored(frame.tight()), frame, {});
      rig.check(rig.stored(default_bytes(frame)), frame, {});
      fail_unless(rig.push(rig.stored(Bytes(frame.tight().size() - 1))) == GST_FLOW_ERROR);
      expect_contains(rig.only_error(), format + " frame");
    }
  }
  fail_unless(rig.warnings().empty());
}
GST_END_TEST

GST_START_TEST(a_bad_plane_of_planar_rgb_is_an_error) {
  FrameRig rig(__i__);
  const Frame frame = random_frame("GBR", 8, 4);
  for (const auto& [layouts, complaint] : std::vector<std::pair<std::vector<Layout>, const char*>>{
           {{{0, 8}}, "has rows in plane 1, but the input buffer's video meta has only 1 plane"},
           {{{0, 8}, {32, 8}}, "has rows in plane 2, but the input buffer's video meta has only 2"},
           {{{0, 8}, {32, 7}, {64, 8}}, "at least 8 in plane 1, but the input buffer's is 7"},
           {{{0, 8}, {32, 8}, {65, 8}},
            "a 8x4 GBR frame with stride 8 in plane 2 needs 32 bytes from offset 65, but the input "
            "buffer has 96"},
           {{{0, 8}, {23, -8}, {64, 8}}, "in plane 1 needs 24 bytes before its top row"},
           {{{0, 8}, {32, 8}, {G_MAXSIZE, 8}}, "from offset 18446744073709551615"}}) {
    rig.check(frame);
    Ref<GstBuffer> in = rig.stored(frame.tight());
    add_video_meta(in.get(), frame, layouts);
    rig.expect_refused(std::move(in), complaint);
  }
}
GST_END_TEST

GST_START_TEST(large_frames_in_bands_and_on_threads) {
  FrameRig rig(__i__, "n-threads=3");
  std::size_t turn = __i__;
  for (const auto& [format, width, height] : {std::tuple{"gbrg", 1915, 1081},
                                              {"rggb12le", 1283, 1301},
                                              {"bggr16le", 262'143, 7},
                                              {"grbg", 5, 262'143},
                                              {"GBR", 1283, 1301},
                                              {"RGBA64_LE", 262'143, 3}}) {
    const Frame frame = random_frame(format, width, height);
    const Recipe recipe{kOutputs[++turn % kOutputs.size()]};
    std::vector<Layout> layouts = stacked(frame, 0, int(-frame.planes[0].row & 15));
    if (turn % 3 == 0) {
      layouts.back() = bottom_up(layouts.back(), height);
    }
    rig.prepare(frame, recipe);
    rig.check(rig.buffer_for(frame, layouts), frame, recipe);
  }
}
GST_END_TEST

GST_START_TEST(significant_bits_may_change_with_any_frame_and_1_to_7_are_an_error) {
  FrameRig rig(__i__);
  const Frame frame = random_frame("GRAY16_LE", 37, 5, 0, 12);
  rig.check(frame);
  const guint64 allocations = rig.stats().device_allocations;
  rig.check(frame, {.significant_bits = 12});
  fail_unless_equals_uint64(rig.stats().device_allocations, allocations);
  for (const std::string bits : {"1", "7"}) {
    rig.set("significant-bits", bits.c_str());
    fail_unless_equals_int(rig.push(rig.buffer_for(frame, stacked(frame))), GST_FLOW_ERROR);
    expect_contains(rig.only_error(),
                    "significant-bits is " + bits + ", but must be 0, or 8 to 16");
    fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
  }
}
GST_END_TEST

// GStreamer writes these frames, in our pool, so they do not rest on the tests' idea of a format.
GST_START_TEST(videotestsrc_gives_its_gradient_in_every_format) {
  const auto gray_of = [](const std::string& format) {
    // Its grey is in limited range, whatever its caps say.
    const std::string source = "videotestsrc num-buffers=1 pattern=gradient ! " +
                               video_caps(format, 38, 255) +
                               (format.starts_with("GRAY") ? ",colorimetry=bt601" : "");
    return gray_rows(run_between(source, "fakesink").second.get(), 38, 255);
  };
  const Bytes expected = gray_of("RGB");
  fail_unless(std::ranges::min(expected) <= 1 && std::ranges::max(expected) >= 254);
  for (const std::string& format : offered_formats("cudatogray", false)) {
    if (is_bayer(format) && depth_of(format) > 8 && !GST_CHECK_VERSION(1, 24, 0)) {
      continue;
    }
    const Bytes gray = gray_of(format);
    for (std::size_t i = 0; i < gray.size(); ++i) {
      fail_unless(std::abs(gray[i] - expected[i]) <= 2, "%s gives %d for %d", format.c_str(),
                  gray[i], expected[i]);
    }
  }
}
GST_END_TEST

static const Cases kCases("formats", kOnce, [](TCase* cases) {
  tcase_add_test(cases, known_values_of_deep_formats);
  add_test_of_each_path(cases, every_value_of_every_depth);
  add_test_of_each_path(cases, random_frames_of_every_format_in_random_layouts);
  tcase_add_test(cases, every_format_without_a_meta_is_tight_or_has_the_default_layout);
  add_test_of_each_path(cases, a_bad_plane_of_planar_rgb_is_an_error);
  add_test_of_each_path(cases, large_frames_in_bands_and_on_threads);
  add_test_of_each_path(cases, significant_bits_may_change_with_any_frame_and_1_to_7_are_an_error);
  tcase_add_test(cases, videotestsrc_gives_its_gradient_in_every_format);
});
