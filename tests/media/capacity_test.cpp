// How many decoders a track gets, with how many threads and how much memory.
#include "media/video/capacity.hpp"

#include "support/suite.hpp"

using cudagray::Capacity;
using cudagray::Pace;
using namespace std::chrono_literals;

GST_START_TEST(decoders_keep_to_the_users_threads_and_to_the_memory) {
  for (int seats = 1; seats <= 200; ++seats) {
    const Capacity room{seats, false, true};
    fail_unless(room.bytes() == std::size_t(std::min(seats, 32)) << 26);
    for (std::size_t bytes = 1000; room.holds(bytes); bytes = bytes * 3 / 2) {
      const auto at_work = std::min<std::size_t>(room.decoders_for(1), room.bytes() / bytes);
      for (const int left : {60, 200, 100000}) {
        const int threads = room.threads_for(bytes, 60, 120, left);
        fail_unless(threads >= 1 && threads <= seats, "%d seats", seats);
      }
      fail_unless(at_work * room.threads_for(bytes, 60, 99999, 99999) <= std::size_t(seats));
    }
  }
}
GST_END_TEST

GST_START_TEST(no_core_is_left_idle_for_want_of_segments) {
  const Capacity room{16, false, false};
  const struct {
    std::size_t mib;
    int segments_left;
    int threads;
    int decoders;
  } rows[] = {{16, 99, 1, 16}, {16, 17, 1, 24}, {16, 11, 2, 24}, {16, 1, 16, 24}, {250, 99, 4, 16}};
  for (const auto& [mib, left, threads, decoders] : rows) {
    fail_unless_equals_int(room.threads_for(mib << 20, 60, 99999, 60L * left), threads);
    fail_unless_equals_int(room.decoders_for(left), decoders);
  }
  fail_unless_equals_int(room.threads_for(16 << 20, 60, 120, 99999), 4);
}
GST_END_TEST

GST_START_TEST(only_a_consumer_that_waits_gets_more_and_no_more_than_it_can_use) {
  const struct {
    Pace pace;
    int at_work;
    int wanted;
  } rows[] = {{{10, 2ms, 100ms}, 1, 1},
              {{10, 24ms, 100ms}, 3, 3},
              {{10, 40ms, 100ms}, 1, 2},
              {{10, 40ms, 100ms}, 3, 5},
              {{10, 91ms, 100ms}, 1, 12}};
  for (const auto& [pace, at_work, wanted] : rows) {
    fail_unless_equals_int(pace.decoders_wanted(at_work, true), wanted);
    fail_unless((pace.decoders_wanted(at_work, false) > at_work) == (wanted > at_work));
  }
}
GST_END_TEST

static const Cases kCases("capacity", kOnce, [](TCase* cases) {
  tcase_add_test(cases, decoders_keep_to_the_users_threads_and_to_the_memory);
  tcase_add_test(cases, no_core_is_left_idle_for_want_of_segments);
  tcase_add_test(cases, only_a_consumer_that_waits_gets_more_and_no_more_than_it_can_use);
});
