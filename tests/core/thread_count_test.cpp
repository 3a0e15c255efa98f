// How many threads a frame gets, which the pixels cannot show.
#include <sched.h>
#include <sys/resource.h>

#include <deque>
#include <fstream>
#include <future>
#include <map>

#include "core/cores.hpp"
#include "core/thread_pool.hpp"
#include "cpu/converter.hpp"
#include "support/conversion_of.hpp"
#include "support/suite.hpp"
#include "support/usage.hpp"

using namespace cudagray;

static void keep_to_one_core() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

static unsigned cores_in_affinity() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

GST_START_TEST(a_quota_limits_the_cores) {
  struct Row {
    const char* groups;
    std::map<std::string, std::string> files;
    unsigned most;
  };
  for (const Row& row : {
           Row{"", {}, UINT_MAX},
           {"0::/\n", {{"cpu.max", "max 100000\n"}}, UINT_MAX},
           {"0::/\n", {{"cpu.max", "100000 100000\n"}}, 1},
           {"0::/\n", {{"cpu.max", "1000 100000\n"}}, 1},
           {"0::/\n", {{"cpu.max", "150000 100000\n"}}, 2},
           {"0::/\n", {{"cpu.max", "100000 0\n"}}, UINT_MAX},
           {"0::/a/b:c d\n", {{"a/b:c d/cpu.max", "50000 50000\n"}}, 1},
           {"0::/a/b\n", {{"a/cpu.max", "50000 50000\n"}, {"a/b/cpu.max", "max 100000\n"}}, 1},
           {"0::/a\n", {{"other/cpu.max", "50000 50000\n"}}, UINT_MAX},
           {"5:memory:/x\n4:cpu,cpuacct:/docker/unmounted\n",
            {{"cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
             {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
            1},
           {"4:cpu:/\n",
            {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}},
            UINT_MAX},
       }) {
    g_autofree gchar* folder = g_dir_make_tmp(nullptr, nullptr);
    const std::filesystem::path root = folder;
    const auto write = [](const std::filesystem::path& file, const std::string& text) {
      std::filesystem::create_directories(file.parent_path());
      std::ofstream(file) << text;
    };
    write(root / "proc/self/cgroup", row.groups);
    for (const auto& [name, text] : row.files) {
      write(root / "sys/fs/cgroup" / name, text);
    }
    const unsigned cores = usable_cores(root);
    std::filesystem::remove_all(root);
    fail_unless_equals_int(cores, std::min(row.most, cores_in_affinity()));
  }
}
GST_END_TEST

GST_START_TEST(affinity_limits_the_cores) {
  unsigned cores = 0;
  std::jthread([&] {
    keep_to_one_core();
    cores = usable_cores();
  }).join();
  fail_unless_equals_int(cores, 1);
}
GST_END_TEST

GST_START_TEST(fastest_takes_more_threads_for_more_work) {
  struct Row {
    const char* format;
    int width, height, to_width, to_height;
    unsigned threads;
    Location to = Location::kHost;
  };
  for (const Row& row : {Row{"RGB", 1920, 1080, 1920, 1080, 4},
                         {"RGB", 3840, 2160, 3840, 2160, 8},
                         {"NV12", 3840, 2160, 3840, 2160, 4},
                         {"NV12", 3840, 2160, 3840, 2160, 12, Location::kDevice},
                         {"NV12", 1920, 1080, 640, 360, 4},
                         {"NV12", 3840, 2160, 1024, 576, 12},
                         {"NV12", 3840, 2160, 2560, 1440, 16},
                         {"rggb", 1920, 1080, 1920, 1080, 8}}) {
    Conversion conversion = conversion_of(row.format, row.width, row.height);
    conversion.out = {&kGray8, row.to_width, row.to_height, Range::kFull, row.to};
    fail_unless_equals_int(most_threads_when_fastest(conversion), row.threads);
  }
}
GST_END_TEST

GST_START_TEST(automatic_threads_keep_to_the_size_the_cores_and_the_limit) {
  fail_unless_equals_int(ParallelTask({0, 16, 8}).threads_for(1'000'000), 2);
  fail_unless_equals_int(ParallelTask({0, 3, 8}).threads_for(25'000'000), 3);
  fail_unless_equals_int(ParallelTask({0, 16, 8}).threads_for(25'000'000), 8);
  fail_unless_equals_int(ParallelTask({0, 16}).threads_for(25'000'000), 4);
  fail_unless_equals_int(ParallelTask({5, 1}).threads_for(1), 5);
}
GST_END_TEST

GST_START_TEST(many_streams_share_the_helpers_and_the_cores) {
  stop_idle_pool_threads();
  std::deque<ParallelTask> streams;
  const auto nothing = [](void*) noexcept {};
  while (streams.size() < 100) {  // One after the other, with 3 helpers each.
    streams.emplace_back(ThreadLimit{0, 4}).start(3, nothing, nullptr);
    streams.back().finish();
  }
  fail_unless(pool_thread_states().size() <= 3);

  // All at once: the first has 4 cores, the second 2, and the others their own thread.
  std::atomic<int> helpers = 0;
  for (ParallelTask& stream : streams) {
    stream.start(
        3, [](void* count) noexcept { ++*static_cast<std::atomic<int>*>(count); }, &helpers);
  }
  wait_until([&] { return helpers >= 4; });
  stop_idle_pool_threads();
  for (ParallelTask& stream : streams) {
    stream.finish();
  }
  fail_unless_equals_int(helpers, 4);
}
GST_END_TEST

GST_START_TEST(a_helper_is_scheduled_as_its_caller_is) {
  using Change = void (*)();
  const Change in_the_background = [] {
    const sched_param none{};
    sched_setscheduler(0, SCHED_BATCH, &none);
  };
  const Change nicer = [] { setpriority(PRIO_PROCESS, 0, 19); };
  static constexpr auto describe = [] {
    return std::tuple(cores_in_affinity(), sched_getscheduler(0), getpriority(PRIO_PROCESS, 0));
  };
  for (const Change change : {+keep_to_one_core, in_the_background, nicer, +[] {}}) {
    std::promise<decltype(describe())> helpers;
    bool alike = false;
    std::jthread([&] {
      change();
      ParallelTask pool({2});
      pool.start(
          1,
          [](void* promise) noexcept {
            static_cast<decltype(helpers)*>(promise)->set_value(describe());
          },
          &helpers);
      alike = helpers.get_future().get() == describe();
      pool.finish();
    }).join();
    fail_unless(alike);
  }
}
GST_END_TEST

static const Cases kCases("thread-count", kOnce, [](TCase* cases) {
  tcase_add_test(cases, a_quota_limits_the_cores);
  tcase_add_test(cases, affinity_limits_the_cores);
  tcase_add_test(cases, fastest_takes_more_threads_for_more_work);
  tcase_add_test(cases, automatic_threads_keep_to_the_size_the_cores_and_the_limit);
  tcase_add_test(cases, many_streams_share_the_helpers_and_the_cores);
  tcase_add_test(cases, a_helper_is_scheduled_as_its_caller_is);
});
