// How the element shares a GPU, and the core that waits for it.
#include "cuda/transfer_plan.hpp"
#include "fake_cuda/fixture.hpp"
#include "support/conversion_of.hpp"
#include "support/memory_paths.hpp"

GST_START_TEST(a_late_frame_is_slept_for_and_a_prompt_one_is_not) {
  for (const char* backend : {"backend=cuda", "backend=fastest"}) {
    for (const bool is_busy : {false, true}) {
      const Picture picture = noise(1283, 719);
      PathRig rig(__i__, backend);
      rig.negotiate_for(picture);
      Ref<GstBuffer> in = rig.frame_of(picture);
      rig.convert(again(in));  // Fills the pool.
      machine = {};
      machine.is_busy = is_busy;
      const Ref<GstBuffer> out = rig.convert(std::move(in));
      fail_unless((machine.sleeps > 0) == (is_busy && rig.frames_by_route().cpu == 0));
      fail_unless_equals_int(machine.spinning_syncs, 0);
      fail_unless_equals_int(fake_cuda::pending_operations(), 0);
      rig.expect_output(out.get(), picture);
    }
  }
}
GST_END_TEST

// At 60 frames a second, 833 µs are a twentieth of a core.
GST_START_TEST(the_spin_follows_the_bytes_and_where_they_lie) {
  using namespace cudagray;
  for (const auto& [width, height, location, microseconds] :
       {std::tuple{1920, 1080, Location::kHost, 431},
        {3840, 2160, Location::kHost, 1427},
        {3840, 2160, Location::kDevice, 265}}) {
    Conversion conversion = conversion_of("RGB", width, height);
    conversion.in.location = conversion.out.location = location;
    fail_unless_equals_int(expected_gpu_time(conversion).count() / 1000, microseconds);
  }
}
GST_END_TEST

GST_START_TEST(every_stream_has_the_highest_priority) {
  for (const char* backend : {"backend=cuda", "backend=fastest"}) {
    PathRig(__i__, backend).negotiate_for(noise(33, 7));
    fail_unless(machine.stream_priorities == std::set{fake_cuda::kHighestPriority});
  }
}
GST_END_TEST

static const Cases kCases("wait", [](TCase* cases) {
  use_fresh_machine(cases);
  add_test_of_each_path(cases, a_late_frame_is_slept_for_and_a_prompt_one_is_not);
  add_test_of_each_path(cases, every_stream_has_the_highest_priority);
  tcase_add_test(cases, the_spin_follows_the_bytes_and_where_they_lie);
});
