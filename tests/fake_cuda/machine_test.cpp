// What only fake CUDA can show: odd machines, and an exact count of resources.
#include <utility>

#include "fake_cuda/fixture.hpp"
#include "support/pinned.hpp"
#include "support/pipeline.hpp"
#include "support/rig.hpp"

GST_START_TEST(stats_count_every_allocation_and_stop_frees_them) {
  Rig rig;
  for (int frame = 0; frame < 20; ++frame) {
    rig.convert(noise(30 + frame / 10, 7));
    fail_unless_equals_int(fake_cuda::live_device_buffers(), 2);
    fail_unless_equals_int(rig.stats().device_allocations, machine.device_allocations[0]);
  }
  // A negotiation that fails halfway has made some of its allocations.
  for (int nth = 1; nth < 20; ++nth) {
    machine.fail_countdown = nth;
    rig.negotiate(noise(40 + nth, 7));
    machine.fail_countdown = 0;
    fail_unless_equals_int(rig.stats().device_allocations, machine.device_allocations[0]);
  }
  rig.stop();
  expect_nothing_held();
  fail_unless_equals_int(machine.default_stream_operations, 0);
}
GST_END_TEST

GST_START_TEST(second_device_is_used_and_the_context_restored) {
  void* applications_context = fake_cuda::create_context(0);
  fake_cuda::current_context = applications_context;
  const Picture picture = noise(33, 7);
  {
    Rig rig("cuda-device-id=1");
    expect_gray(rig.convert(picture).get(), picture);
    fail_unless(rig.stats().device_name == "Fake GPU 1");
  }
  fail_unless(machine.device_allocations[0] == 0 && machine.device_allocations[1] > 0);
  fail_unless(std::exchange(fake_cuda::current_context, nullptr) == applications_context);
  fake_cuda::destroy_context(applications_context);
  fail_if(Element("cuda-device-id=2").start());
}
GST_END_TEST

GST_START_TEST(host_that_cannot_pin_still_converts) {
  machine.can_pin = false;
  const auto [in, out] = run_between(
      "videotestsrc num-buffers=3 pattern=red ! " + video_caps(usual_format(), 8, 2), "fakesink");
  fail_if(is_pinned(in.get()) || is_pinned(out.get()));
  expect_same(bytes_of(out.get()), Bytes(16, 76));
}
GST_END_TEST

GST_START_TEST(a_failure_to_pin_gets_one_warning_for_each_start) {
  Rig rig;
  // For the staging frames, and then for the output pool alone.
  for (const bool at_negotiation : {true, false}) {
    rig.restart();
    machine.can_pin = !at_negotiation;
    rig.negotiate(noise(32, 8));
    machine.can_pin = false;
    if (!at_negotiation) {
      fail_unless(rig.warnings().empty());
      rig.convert(default_frame(noise(32, 8)));
    }
    const std::vector<std::string> warnings = rig.warnings();
    fail_unless_equals_int(warnings.size(), 1);
    expect_contains(warnings[0], "Using pageable memory, which is slower: cudaHostAlloc of ");
    expect_gray(rig.convert(noise(33, 7)).get(), noise(33, 7));
    fail_unless(rig.warnings().empty());
  }
}
GST_END_TEST

GST_START_TEST(fastest_converts_host_frames_beside_a_full_device) {
  PathRig rig({kSystemMemory, kSystemMemory, store_in_pinned_memory}, "backend=fastest", nullptr);
  machine.device_is_full = true;
  rig.expect_converts(noise(33, 7));
  rig.expect_converts(noise(33, 7, 1));
  const std::vector<std::string> warnings = rig.warnings();
  fail_unless_equals_int(warnings.size(), 1);
  expect_contains(warnings[0], "Converting on the CPU: cudaMalloc of ");
  machine.device_is_full = false;
  rig.expect_converts(noise(20, 9));
  fail_unless(rig.frames_by_route() == (RouteCounts{.gpu = 1, .cpu = 2}));
}
GST_END_TEST

// As with a toolkit of a later minor version than the driver's.
GST_START_TEST(a_driver_that_is_older_than_the_toolkit_converts) {
  machine.driver_version = CUDART_VERSION - 10;
  expect_gray(Rig().convert(noise(33, 7)).get(), noise(33, 7));
}
GST_END_TEST

GST_START_TEST(each_backend_falls_back_warns_or_fails_by_its_own_rule) {
  struct Row {
    fake_cuda::Machine machine;
    const char* reason;
    enum { kAbsent, kUnusable, kFails } gpu = kUnusable;
  };
  const char* no_code =
      "no code for the Fake GPU 0 (compute capability 8.9); rebuild it with "
      "-Dcuda-architectures=89";
  const auto counting = [](cudaError_t status, int driver) {
    fake_cuda::Machine odd;
    odd.device_count_status = status;
    odd.driver_version = driver;
    return odd;
  };
  const auto loading = [](cudaError_t status) {
    fake_cuda::Machine odd;
    odd.kernel_status = status;
    return odd;
  };
  for (const Row& row : {
           Row{counting(cudaErrorInsufficientDriver, 0), "no NVIDIA driver is installed",
               Row::kAbsent},
           {counting(cudaErrorNoDevice, CUDART_VERSION), "cudaGetDeviceCount failed", Row::kAbsent},
           {counting(cudaErrorStubLibrary, 0), "cudaGetDeviceCount failed", Row::kAbsent},
           {counting(cudaErrorInsufficientDriver, 11040), "driver supports CUDA 11.4"},
           {counting(cudaErrorInsufficientDriver, 11040), "; update the driver; "},
           {counting(cudaErrorInsufficientDriver, 12020),
            "update the driver, or rebuild cudagray with CUDA 12"},
           {loading(cudaErrorNoKernelImageForDevice), no_code},
           {loading(cudaErrorUnsupportedPtxVersion), no_code},
           {counting(cudaErrorSystemDriverMismatch, CUDART_VERSION), "cudaGetDeviceCount failed",
            Row::kFails},
           {loading(cudaErrorMemoryAllocation), "cudaFuncGetAttributes failed", Row::kFails},
       }) {
    machine = row.machine;
    for (const std::string choice :
         {"backend=auto", "backend=cuda", "backend=auto cuda-device-id=0", "backend=fastest",
          "backend=fastest cuda-device-id=0"}) {
      const bool fastest = choice == "backend=fastest";
      if (fastest || (row.gpu != Row::kFails && choice == "backend=auto")) {
        Rig rig(choice);
        expect_gray(rig.convert(noise(33, 7)).get(), noise(33, 7));
        fail_unless(rig.stats().backend == "cpu");
        const std::vector<std::string> warnings = rig.warnings();
        fail_unless_equals_int(warnings.size(), fastest && row.gpu == Row::kAbsent ? 0 : 1);
        for (const std::string& warning : warnings) {
          expect_contains(warning, row.reason);
        }
      } else {
        Element element(choice);
        fail_if(element.start());
        expect_contains(element.only_error(), row.reason);
        fail_unless(element.warnings().empty());
      }
    }
  }
}
GST_END_TEST

static const Cases kCases("machine", [](TCase* cases) {
  use_fresh_machine(cases);
  tcase_add_test(cases, stats_count_every_allocation_and_stop_frees_them);
  tcase_add_test(cases, second_device_is_used_and_the_context_restored);
  tcase_add_test(cases, host_that_cannot_pin_still_converts);
  tcase_add_test(cases, a_failure_to_pin_gets_one_warning_for_each_start);
  tcase_add_test(cases, fastest_converts_host_frames_beside_a_full_device);
  tcase_add_test(cases, a_driver_that_is_older_than_the_toolkit_converts);
  tcase_add_test(cases, each_backend_falls_back_warns_or_fails_by_its_own_rule);
});
