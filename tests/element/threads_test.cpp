// The element's threads, and the application's around it.
#include <barrier>
#include <set>
#include <thread>

#include "support/fixed_pool.hpp"
#include "support/memory_paths.hpp"
#include "support/usage.hpp"

GST_START_TEST(any_number_of_threads_gives_the_same_pixels) {
  const Ref<GstBuffer> pageable = buffer_of(Bytes(1916UL * 1081));
  for (const guint threads : {0U, 1U, 2U, 3U, 16U, guint{G_MAXINT}}) {
    Rig rig("n-threads=" + std::to_string(threads));
    rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(pageable.get(), query); };
    for (const auto& [width, height] : {std::pair{1, 1}, {1915, 1081}, {200'003, 5}, {70, 9001}}) {
      const Picture picture = noise(width, height, threads);
      expect_gray(rig.convert(picture).get(), picture);
    }
  }
}
GST_END_TEST

// A helper that came late for one frame must not touch the next one's rows out of turn.
GST_START_TEST(many_frames_through_several_elements_at_once) {
  const std::array pictures = {noise(641, 481), noise(641, 481, 1)};
  const std::array expected = {reference_gray(pictures[0]), reference_gray(pictures[1])};
  std::vector<std::jthread> streams;
  while (streams.size() < 3) {
    streams.emplace_back([&] {
      const std::array frames = {default_frame(pictures[0]), default_frame(pictures[1])};
      Rig rig("n-threads=4");
      rig.negotiate(pictures[0]);
      for (int i = 0; i < 100; ++i) {
        const Ref<GstBuffer> out = rig.convert(again(frames[i % 2]));
        expect_same(gray_rows(out.get(), 641, 481), expected[i % 2]);
      }
    });
  }
}
GST_END_TEST

GST_START_TEST(a_method_set_from_another_thread_never_splits_a_frame) {
  const Picture picture = noise(1283, 719);  // Several bands, and several chunks.
  const std::array expected = {reference_gray(picture, kMethods[0]),
                               reference_gray(picture, kMethods[1])};
  PathRig rig(__i__, "n-threads=3");
  rig.negotiate_for(picture);
  const Ref<GstBuffer> in = rig.frame_of(picture);
  const std::jthread application([&](const std::stop_token& stop) {
    for (int turn = 0; !stop.stop_requested(); ++turn) {
      rig.set("method", kMethods[turn % 2]);
      g_usleep(20);
    }
  });
  std::set<bool> seen;
  for (int frame = 0; frame < 20 || seen.size() < 2; ++frame) {
    const Bytes gray = gray_rows(rig.convert(again(in)).get(), picture.width, picture.height);
    fail_unless(gray == expected[0] || gray == expected[1]);
    seen.insert(gray == expected[0]);
  }
}
GST_END_TEST

GST_START_TEST(sixteen_elements_keep_their_own_methods) {
  constexpr int kElements = 16;
  constexpr std::array<std::uint8_t, 4> kGrayOfRed = {76, 54, 85, 76};  // As in kMethods.
  const Picture red = plain(641, 481, {255, 0, 0});
  std::barrier together(kElements);
  std::vector<std::jthread> streams(kElements);
  for (int stream = 0; stream < kElements; ++stream) {
    streams[stream] = std::jthread([&, stream] {
      PathRig rig(stream % path_count(), std::string("method=") + kMethods[stream % 4]);
      rig.negotiate_for(red);
      const Ref<GstBuffer> in = rig.frame_of(red);
      for (int frame = 0; frame < 10; ++frame) {
        together.arrive_and_wait();
        expect_same(gray_rows(rig.convert(again(in)).get(), red.width, red.height),
                    Bytes(red.pixels.size(), kGrayOfRed[stream % 4]));
      }
    });
  }
}
GST_END_TEST

GST_START_TEST(threads_start_when_needed_and_sleep_when_idle) {
  stop_idle_pool_threads();

  guint threads = 1;
  Rig automatic;
  g_object_get(automatic.get(), "n-threads", &threads, nullptr);
  fail_unless_equals_int(threads, 0);
  automatic.convert(noise(320, 240));
  Rig("n-threads=1").convert(noise(1920, 1080));
  fail_unless(pool_thread_states().empty());

  Rig three("n-threads=3");
  three.convert(noise(1920, 1080));
  wait_until([] { return !pool_thread_states().empty(); });
  wait_until([] { return pool_thread_states().find_first_not_of('S') == std::string::npos; });
  fail_unless(pool_thread_states().size() <= 2);
}
GST_END_TEST

static const Cases kCases("threads", [](TCase* cases) {
  tcase_add_test(cases, any_number_of_threads_gives_the_same_pixels);
  if (!testing_rgb) {
    return;  // The rest is the base class's work, or needs `method`.
  }
  tcase_add_test(cases, many_frames_through_several_elements_at_once);
  add_test_of_each_path(cases, a_method_set_from_another_thread_never_splits_a_frame);
  tcase_add_test(cases, sixteen_elements_keep_their_own_methods);
  tcase_add_test(cases, threads_start_when_needed_and_sleep_when_idle);
});
