// The element beside an application that manages CUDA contexts itself. Needs the real driver.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "support/rig.hpp"

template <typename... Arguments>
static void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  fail_unless(function != nullptr && function(arguments...) == 0, "%s failed", name);
}

static void expect_context_survives_a_run(void* context) {
  call_driver("cuCtxSetCurrent", context);
  const Picture picture = noise(33, 7);
  expect_gray(Rig().convert(picture).get(), picture);
  void* current = nullptr;
  call_driver("cuCtxGetCurrent", &current);
  fail_unless(current == context);
}

GST_START_TEST(the_threads_context_is_restored) {
  void* context = nullptr;
  call_driver("cuCtxCreate_v2", &context, 0U, 0);
  expect_context_survives_a_run(context);
  call_driver("cuCtxDestroy_v2", context);
  expect_context_survives_a_run(nullptr);
}
GST_END_TEST

GST_START_TEST(a_device_reset_between_runs_does_no_harm) {
  const Picture picture = noise(33, 7);
  Rig rig;
  rig.convert(picture);
  rig.stop();
  fail_unless_equals_int(cudaSetDevice(0), cudaSuccess);
  fail_unless_equals_int(cudaDeviceReset(), cudaSuccess);
  rig.restart();
  expect_gray(rig.convert(picture).get(), picture);
}
GST_END_TEST

static const Cases kCases("context", [](TCase* cases) {
  tcase_add_test(cases, the_threads_context_is_restored);
  tcase_add_test(cases, a_device_reset_between_runs_does_no_harm);
});
