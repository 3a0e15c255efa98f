// The band plans, which the pixels alone cannot show.
#include "cuda/transfer_plan.hpp"
#include "support/band_edges.hpp"
#include "support/conversion_of.hpp"
#include "support/suite.hpp"

using namespace cudagray;

static Conversion from_host_frames(PlaneShape in) {
  return conversion_of(std::array{"NV12", "YUY2", "RGB", "RGBx"}.at(in.pixel_size - 1), in.width,
                       in.height);
}

static Bands tapered_bands(PlaneShape in) { return tapered_bands(from_host_frames(in)); }
static Bands even_bands(PlaneShape in) { return even_bands(from_host_frames(in)); }
static Bands pinned_bands(PlaneShape in) { return pinned_bands(from_host_frames(in)); }

static std::vector<int> ends_of(const Bands& bands) {
  std::vector<int> ends;
  for (const RowRange band : bands) {
    fail_unless_equals_int(band.begin, ends.empty() ? 0 : ends.back());
    fail_unless(band.end > band.begin);
    ends.push_back(band.end);
  }
  return ends;
}

GST_START_TEST(bands_cover_each_row_once) {
  for (const int width : {1, 641, 3840, 100'000, 10'000'000}) {
    for (const int height : {1, 2, 3, 4, 5, 6, 7, 8, 9, 30, 31, 32, 1081, G_MAXINT / 4 / width}) {
      fail_unless_equals_int(ends_of(tapered_bands({width, height, 3})).back(), height);
      fail_unless_equals_int(ends_of(even_bands({width, height, 4})).back(), height);
    }
  }
}
GST_END_TEST

GST_START_TEST(the_plan_follows_the_size) {
  fail_unless(ends_of(tapered_bands({640, 480, 3})) == std::vector({480}));
  fail_unless(ends_of(tapered_bands({1920, 1085, 3})) == std::vector({620, 930, 1085}));
  fail_unless(ends_of(even_bands({640, 480, 3})) == std::vector({480}));
  fail_unless(ends_of(even_bands({1920, 1080, 3})) == std::vector({270, 540, 810, 1080}));
  fail_unless(ends_of(pinned_bands({1920, 1085, 3})) == std::vector({620, 930, 1085}));
  fail_unless(ends_of(pinned_bands({1920, 1080, 2})) == std::vector({360, 720, 1080}));
  fail_unless(ends_of(pinned_bands({1920, 1080, 1})) == std::vector({540, 1080}));
}
GST_END_TEST

// Keeps the element's tests at the edges when the plans are tuned.
GST_START_TEST(the_edge_sizes_are_cut) {
  for (const auto& [width, height] : kBandEdges) {
    fail_unless(height == 1 || tapered_bands({width, height, 3}).size() > 1);
    fail_unless(height == 1 || even_bands({width, height, 3}).size() > 1);
    fail_unless(height == 1 || pinned_bands({width, height, 2}).size() > 1);
  }
}
GST_END_TEST

static const Cases kCases("bands", kOnce, [](TCase* cases) {
  tcase_add_test(cases, bands_cover_each_row_once);
  tcase_add_test(cases, the_plan_follows_the_size);
  tcase_add_test(cases, the_edge_sizes_are_cut);
});
