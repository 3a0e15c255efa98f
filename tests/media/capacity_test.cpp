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
      const auto at_work = std::min<std::size_t>(room.decoders(), room.bytes() / bytes);
      for (const int behind : {0, 3, 1000}) {
        const int threads = room.threads_for(bytes, behind);
        fail_unless(threads >= 1 && at_work * threads <= std::size_t(seats), "%d seats", seats);
      }
    }
  }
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
  tcase_add_test(cases, only_a_consumer_that_waits_gets_more_and_no_more_than_it_can_use);
});
