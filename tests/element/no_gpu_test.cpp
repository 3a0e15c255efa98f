// A machine without a GPU. The cpu suite hides any that there is.
#include "support/rig.hpp"

GST_START_TEST(auto_warns_once_and_runs_on_the_cpu) {
  Rig rig("backend=auto");
  for (const Picture& picture : {noise(33, 7), noise(33, 7, 1), noise(64, 9)}) {
    expect_gray(rig.convert(picture).get(), picture);
  }
  fail_unless(rig.stats().backend == "cpu");
  const std::vector<std::string> warnings = rig.warnings();
  fail_unless_equals_int(warnings.size(), 1);
  expect_contains(warnings[0], "Converting on the CPU: ");
  expect_contains(warnings[0], "CUDA");
}
GST_END_TEST

GST_START_TEST(fastest_runs_on_the_cpu_without_a_word) {
  Rig rig("backend=fastest");
  const Picture picture = noise(3840, 2160);  // For its most threads.
  expect_gray(rig.convert(picture).get(), picture);
  fail_unless(rig.stats().backend == "cpu");
  fail_unless(rig.frames_by_route() == RouteCounts{.cpu = 1});
  fail_unless(rig.offered_memories("src") == std::vector{kSystemMemory});
  fail_unless(rig.warnings().empty());
}
GST_END_TEST

GST_START_TEST(auto_offers_no_cuda_memory_and_no_context) {
  Rig rig("backend=auto");
  fail_unless(rig.offered_memories("sink") == std::vector{kSystemMemory});
  fail_unless(rig.offered_memories("src") == std::vector{kSystemMemory});
  fail_unless(rig.messages(GST_MESSAGE_HAVE_CONTEXT).empty());
}
GST_END_TEST

GST_START_TEST(cuda_fails_to_start) {
  Element element("backend=cuda");
  fail_if(element.start());
  expect_contains(element.only_error(), "CUDA");
  fail_unless(element.stats().backend == "none");
}
GST_END_TEST

GST_START_TEST(naming_the_first_device_forbids_the_fallback) {
  for (const std::string backend : {"auto", "fastest"}) {
    Element element("cuda-device-id=0 backend=" + backend);
    fail_if(element.start());
    expect_contains(element.only_error(), "CUDA device 0 does not exist");
  }
}
GST_END_TEST

static const Cases kCases("no-gpu", kEveryElement, [](TCase* cases) {
  tcase_add_test(cases, auto_warns_once_and_runs_on_the_cpu);
  tcase_add_test(cases, fastest_runs_on_the_cpu_without_a_word);
  tcase_add_test(cases, auto_offers_no_cuda_memory_and_no_context);
  tcase_add_test(cases, cuda_fails_to_start);
  tcase_add_test(cases, naming_the_first_device_forbids_the_fallback);
});
