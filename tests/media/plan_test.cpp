// Which runs of packets a request for frames takes.
#include "media/plan.hpp"

#include <cmath>

#include "support/suite.hpp"

using cudagray::Index;
using cudagray::Run;

namespace {

// Stored as I0 P2 B1 | I4 B3 P6 B5 | I7 P8, where the second group is open, and P8 is two fields.
Index three_groups() {
  Index index;
  for (const int frame : {0, 2, 1, 4, 3, 6, 5, 7, 8, Index::kNoFrame}) {
    index.packets.push_back({0, frame});
  }
  for (const int packet : {0, 2, 1, 4, 3, 6, 5, 7, 8}) {
    index.frames.push_back({0, packet, 0, 0});
  }
  index.starts = {
      {}, {.packet = 0, .frame = 0}, {.packet = 3, .frame = 4}, {.packet = 7, .frame = 7}};
  return index;
}

}  // namespace

GST_START_TEST(a_run_ends_at_its_last_wanted_frame_and_no_group_comes_twice) {
  const struct {
    std::vector<std::int64_t> frames;
    std::vector<Run> runs;
  } cases[] = {
      {{}, {}},
      {{0}, {{1, 0}}},
      {{2}, {{1, 1}}},
      {{1, 2}, {{1, 2}}},
      {{3}, {{1, 4}}},
      {{4}, {{2, 3}}},
      {{3, 4, 6}, {{1, 5}}},
      {{1, 4}, {{1, 3}}},
      {{2, 4}, {{1, 1}, {2, 3}}},
      {{0, 6, 8}, {{1, 0}, {2, 5}, {3, 9}}},
      {{0, 1, 2, 3, 4, 5, 6, 7, 8}, {{1, 9}}},
  };
  for (int row = 0; const auto& [frames, runs] : cases) {
    fail_unless(plan(three_groups(), frames) == runs, "row %d", row++);
  }
}
GST_END_TEST

GST_START_TEST(a_loop_goes_on_unless_a_jump_would_save_work) {
  Index index;
  index.starts = {{}, {.packet = 100, .frame = 100}};
  for (const auto& [had, wanted, expected] : {std::tuple{5, 6, true},
                                              {5, 99, true},
                                              {99, 150, true},
                                              {5, 100, false},
                                              {5, 5, false},
                                              {150, 101, false}}) {
    fail_unless(goes_on(index, had, wanted) == expected, "%d to %d", had, wanted);
  }
}
GST_END_TEST

GST_START_TEST(a_missing_frame_is_a_gap_and_rounding_is_not) {
  Index index;
  for (int tick = 0; tick < 100; tick += tick == 49 ? 2 : 1) {
    index.frames.push_back({std::round(tick * 1000 / 240.0) / 1000, 0, 0, 0});
  }
  fail_unless(is_near_gap(index, 45) && is_near_gap(index, 55));
  fail_if(is_near_gap(index, 0) || is_near_gap(index, 20) || is_near_gap(index, 98));
}
GST_END_TEST

static const Cases kCases("plan", kOnce, [](TCase* cases) {
  tcase_add_test(cases, a_run_ends_at_its_last_wanted_frame_and_no_group_comes_twice);
  tcase_add_test(cases, a_loop_goes_on_unless_a_jump_would_save_work);
  tcase_add_test(cases, a_missing_frame_is_a_gap_and_rounding_is_not);
});
