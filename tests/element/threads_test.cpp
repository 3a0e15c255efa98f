// `n-threads`: the same pixels on any number of threads, which sleep between frames.
#include <filesystem>
#include <fstream>
#include <thread>

#include "support/fixed_pool.hpp"
#include "support/rig.hpp"

// The states of the threads in GLib's pools, as /proc gives them: S is asleep.
static std::string pool_thread_states() {
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    if (line.find("(pool") != std::string::npos) {
      states += line.at(line.rfind(')') + 2);
    }
  }
  return states;
}

template <typename Condition>
static void wait_until(Condition condition) {
  while (!condition()) {  // The case's timeout ends this.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

GST_START_TEST(any_number_of_threads_gives_the_same_pixels) {
  const Ref<GstBuffer> ordinary = buffer_of(Bytes(1916UL * 1081));
  for (const guint threads : {0U, 1U, 2U, 3U, 16U, guint{G_MAXINT}}) {
    Rig rig("n-threads=" + std::to_string(threads));
    rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(ordinary.get(), query); };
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
        const Ref<GstBuffer> out = rig.convert(Ref<GstBuffer>(gst_buffer_ref(frames[i % 2].get())));
        expect_same(gray_rows(out.get(), 641, 481), expected[i % 2]);
      }
    });
  }
}
GST_END_TEST

GST_START_TEST(threads_start_when_needed_and_sleep_when_idle) {
  wait_until([] { return g_thread_pool_stop_unused_threads(), pool_thread_states().size() <= 1; });
  const std::size_t before = pool_thread_states().size();  // GLib keeps one to start the others.

  guint threads = 1;
  Rig automatic;
  g_object_get(automatic.get(), "n-threads", &threads, nullptr);
  fail_unless_equals_int(threads, 0);
  automatic.convert(noise(320, 240));
  Rig("n-threads=1").convert(noise(1920, 1080));
  fail_unless(pool_thread_states().size() <= 1);

  Rig three("n-threads=3");
  three.convert(noise(1920, 1080));
  wait_until([&] { return pool_thread_states().size() > before; });
  wait_until([] { return pool_thread_states().find_first_not_of('S') == std::string::npos; });
  fail_unless(pool_thread_states().size() <= 3);
}
GST_END_TEST

static const Cases kCases("threads", [](TCase* cases) {
  tcase_add_test(cases, any_number_of_threads_gives_the_same_pixels);
  tcase_add_test(cases, many_frames_through_several_elements_at_once);
  tcase_add_test(cases, threads_start_when_needed_and_sleep_when_idle);
});
