// A process that forks after the element's threads have run, as Python's multiprocessing does.
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "support/rig.hpp"
#include "support/usage.hpp"

namespace {

enum Scenario { kNewElement, kInheritedElement, kOnlyStops, kScenarios };

}  // namespace

GST_START_TEST(a_child_converts_and_stops) {
  const Picture picture = noise(1283, 719);
  const Bytes expected = reference_gray(picture);
  std::optional<Rig> rig(std::in_place, "n-threads=4");
  expect_gray(rig->convert(picture).get(), picture);
  if (__i__ == kNewElement) {
    rig.reset();
  }
  g_usleep(10'000);

  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    if (!rig) {
      rig.emplace("n-threads=4");
    }
    const bool converts =
        __i__ == kOnlyStops || (gray_rows(rig->convert(picture).get(), 1283, 719) == expected &&
                                !pool_thread_states().empty());
    rig.reset();
    _exit(converts ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  fail_unless_equals_int(status, 0);
}
GST_END_TEST

static const Cases kCases("fork", [](TCase* cases) {
  tcase_add_loop_test(cases, a_child_converts_and_stops, 0, kScenarios);
});
