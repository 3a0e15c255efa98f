// The pixels of a scaled frame.
#include "support/frame_rig.hpp"
#include "support/size_pairs.hpp"

static Frame gray_frame(int width, int height, const Bytes& pixels) {
  Frame frame("GRAY8", width, height);
  frame.planes[0].bytes = pixels;
  return frame;
}

// Rows of four outputs repeat, so that the loops for whole factors are taken too.
GST_START_TEST(means_worked_out_from_the_formula) {
  struct Row {
    const char* what;
    SizePair sizes;
    Bytes in, out;
    const char* method = "area";
  };
  FrameRig rig(__i__);
  for (const Row& row :
       {Row{"halved: ties go up", {4, 2, 2, 1}, {0, 1, 1, 2, 0, 1, 1, 2}, {1, 2}},
        {"one side halved: ties go to even", {4, 1, 2, 1}, {0, 1, 1, 2}, {0, 2}},
        {"quartered: ties go to even",
         {8, 4, 2, 1},
         {8, 0, 0, 0, 24, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
          0, 0, 0, 0, 0,  0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0},
         {0, 2}},
        {"a cut pixel counts by its overlap", {3, 1, 2, 1}, {30, 90, 240}, {50, 190}},
        {"enlarged by the same rule", {2, 1, 3, 1}, {10, 21}, {10, 16, 21}},
        {"shrunk and grown at once", {2, 1, 1, 2}, {10, 20}, {15, 15}},
        {"the top left pixel",
         {5, 2, 3, 1},
         {1, 2, 3, 4, 5, 9, 9, 9, 9, 9},
         {1, 2, 4},
         "nearest"}}) {
    const auto [width, height, to_width, to_height] = row.sizes;
    const auto repeated = [](const Bytes& pixels, int columns) {
      Bytes wide;
      for (std::size_t i = 0; i < 4 * pixels.size(); ++i) {
        wide.push_back(pixels[i / 4 / columns * columns + i % columns]);
      }
      return wide;
    };
    const Ref<GstBuffer> out = rig.check(gray_frame(4 * width, height, repeated(row.in, width)),
                                         Recipe().at(4 * to_width, to_height, row.method));
    expect_same(gray_rows(out.get(), 4 * to_width, to_height), repeated(row.out, to_width),
                row.what);
  }
}
GST_END_TEST

GST_START_TEST(stripes_of_one_pixel_do_not_alias) {
  FrameRig rig(__i__);
  for (const int period : {1, 96}) {  // Upright, and then level.
    Frame stripes("GRAY8", 96, 48);
    for (int i = 0; i < 96 * 48; ++i) {
      stripes.planes[0].bytes[i] = i / period % 2 * 255;
    }
    const Bytes out = gray_rows(rig.check(stripes, Recipe().at(32, 16)).get(), 32, 16);
    fail_unless(std::ranges::min(out) == 85 && std::ranges::max(out) == 170);
  }
}
GST_END_TEST

// The GPU levels these in floats.
GST_START_TEST(every_level_of_video_luma_survives) {
  FrameRig rig(__i__);
  Frame ramp("NV12", 256 * 4, 4);
  for (int i = 0; i < 256 * 16; ++i) {
    ramp.planes[0].bytes[i] = i / 4 % 256;
  }
  for (const int height : {1, 3}) {
    rig.check(ramp, Recipe{{}, "limited"}.at(256, height));
  }
}
GST_END_TEST

// One element throughout, so that both sizes also change in mid-stream.
GST_START_TEST(random_sizes_give_the_reference) {
  FrameRig rig(__i__);
  Dice dice(chosen_seed() * 100 + __i__);
  const std::vector<std::string> formats = offered_formats("cudatogray", !rig.from_host());
  for (int turn = 0; turn < 240; ++turn) {
    const std::string& kind = kEachKindOfFormat[turn % kEachKindOfFormat.size()];
    const bool is_offered = std::ranges::count(formats, kind) > 0;
    const auto [width, height, to_width, to_height] = random_sizes(dice, turn % 7 ? 200 : 2600);
    const Frame frame = random_frame(is_offered && dice.one_in(2) ? kind : dice.among(formats),
                                     width, height, turn);
    const Recipe recipe =
        Recipe{dice.among(kOutputs), dice.among(kRanges), dice.among(kMethods)}.at(
            to_width, to_height, dice.one_in(4) ? "nearest" : "area");
    if (dice.one_in(2)) {
      rig.check(frame, recipe);
      continue;
    }
    std::vector<Layout> layouts = stacked(frame, dice.between(0, 3), int(dice.between(0, 5)));
    for (Layout& layout : layouts) {
      layout = dice.one_in(2) ? bottom_up(layout, height) : layout;
    }
    rig.prepare(frame, recipe);
    rig.check(rig.buffer_for(frame, layouts), frame, recipe);
  }
}
GST_END_TEST

GST_START_TEST(extreme_shapes_give_the_reference) {
  FrameRig rig(__i__);
  unsigned turn = 0;
  for (const auto [width, height, to_width, to_height] :
       {SizePair{1, 1, 7, 5},
        {1, 1, 2100, 3},
        {641, 479, 1, 1},
        {4099, 3, 1, 1},  // A pixel that is wider than a block's tile...
        {9001, 5, 3, 2},
        {2034, 4, 2, 3},  // ...and about as wide.
        {2032, 4, 2, 3},
        {262'144, 1, 262'143, 1},  // Line-scan cameras.
        {262'143, 2, 5, 1},
        {8192, 1, 1024, 64},
        {3, 3, 262'144, 2},
        {1, 262'144, 2, 262'143},  // In 16 bits, a column's sum passes 32...
        {9, 70'001, 2, 3},
        {331, 211, 330, 210}}) {  // ...and here only a pixel's does.
    for (const Output& output : {kOutputs[0], kOutputs[1]}) {
      const Frame frame = random_frame(++turn / 2 % 2 ? "RGB" : "GRAY16_LE", width, height);
      rig.check(frame, Recipe{output}.at(to_width, to_height));
      rig.check(frame, Recipe{output}.at(to_width, to_height, "nearest"));
    }
  }
}
GST_END_TEST

// Bands and threads cut the output, so they share input rows, and Bayer's neighbours too.
GST_START_TEST(no_band_or_thread_leaves_a_seam) {
  FrameRig rig(__i__, "n-threads=5");
  for (const auto& [format, sizes] :
       {std::pair<std::string, SizePair>{"RGB", {1283, 1301, 97, 203}},
        {"RGB", {1272, 1302, 424, 434}},
        {"grbg", {1915, 1081, 640, 333}},
        {"grbg", {1920, 1082, 960, 541}},
        {"bggr16le", {331, 67, 1283, 1301}},
        {"rggb", {262'143, 17, 9, 11}},
        {"NV12", {262'143, 3, 262'000, 17}}}) {
    const Frame frame = random_frame(format, sizes.width, sizes.height);
    for (const char* method : {"area", "nearest"}) {
      rig.check(frame, Recipe{{"I420", "limited"}}.at(sizes.to_width, sizes.to_height, method));
    }
  }
}
GST_END_TEST

GST_START_TEST(memory_is_allocated_at_negotiation_alone) {
  FrameRig rig(__i__);
  const Frame frame = random_frame("GRAY8", 96, 60);
  rig.check(frame, Recipe().at(32, 20));
  const guint64 allocations = rig.stats().device_allocations;
  for (const char* method : {"nearest", "area"}) {
    rig.set("scale-method", method);
    rig.check(rig.buffer_for(frame, stacked(frame)), frame, Recipe().at(32, 20, method));
  }
  fail_unless_equals_uint64(rig.stats().device_allocations, allocations);
  rig.check(frame);
}
GST_END_TEST

static const Cases kCases("scale", kOnce, [](TCase* cases) {
  add_test_of_each_path(cases, means_worked_out_from_the_formula);
  add_test_of_each_path(cases, stripes_of_one_pixel_do_not_alias);
  add_test_of_each_path(cases, every_level_of_video_luma_survives);
  add_test_of_each_path(cases, random_sizes_give_the_reference);
  add_test_of_each_path(cases, extreme_shapes_give_the_reference);
  add_test_of_each_path(cases, no_band_or_thread_leaves_a_seam);
  add_test_of_each_path(cases, memory_is_allocated_at_negotiation_alone);
});
