// cudagray.hpp's helper threads, in a process that forks, waits for signals and comes to rest.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/library.hpp"
#include "support/usage.hpp"

namespace {

struct White {
  Bytes rgb = Bytes(640UL * 480 * 3, 255);
  Bytes gray = Bytes(640UL * 480);
  cudagray::InputView in{"RGB", 640, 480, rgb.data(), 640 * 3};
  cudagray::OutputView out{"GRAY8", 640, 480, gray.data(), 640};

  [[nodiscard]] bool is_converted() const { return gray == Bytes(gray.size(), 255); }
};

pid_t in_a_child(const std::function<bool()>& passes) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(passes() ? 0 : 1);
  }
  return child;
}

bool has_passed(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

GST_START_TEST(a_child_converts_with_an_inherited_converter_and_helpers_of_its_own) {
  const White white;
  cudagray::Converter converter(white.in, white.out, {.n_threads = 3});
  g_usleep(10'000);  // A sanitizer's allocator has no guard against a fork.
  fail_unless(has_passed(in_a_child([&] {
    converter.convert(white.in, white.out);
    return white.is_converted() && pool_thread_states().size() == 2;
  })));
}
GST_END_TEST

GST_START_TEST(a_converter_keeps_its_own_helpers_and_no_others) {
  const White white;
  std::optional<cudagray::Converter> converter(std::in_place, white.in, white.out,
                                               cudagray::Options{.n_threads = 3});
  cudagray::convert(white.in, white.out, {.n_threads = 7});
  wait_until([] { return pool_thread_states().size() == 2; });
  converter.reset();
  wait_until([] { return pool_thread_states().empty(); });
}
GST_END_TEST

GST_START_TEST(helpers_leave_signals_to_the_application) {
  fail_unless(has_passed(in_a_child([] {
    const White white;
    const cudagray::Converter converter(white.in, white.out, {.n_threads = 3});
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, nullptr);
    kill(getpid(), SIGTERM);
    g_usleep(50'000);
    int taken = 0;
    return sigwait(&term, &taken) == 0 && taken == SIGTERM;
  })));
}
GST_END_TEST

static const Cases kCases("library-process", kOnce, [](TCase* cases) {
  tcase_add_test(cases, a_child_converts_with_an_inherited_converter_and_helpers_of_its_own);
  tcase_add_test(cases, a_converter_keeps_its_own_helpers_and_no_others);
  tcase_add_test(cases, helpers_leave_signals_to_the_application);
});
