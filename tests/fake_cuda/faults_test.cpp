// Each CUDA call failing in turn.
#include <set>
#include <utility>

#include "fake_cuda/fixture.hpp"
#include "support/pinned.hpp"

// Starts, negotiates and converts, with the `nth` CUDA call failing.
static void run_with_failure(int nth) {
  const Picture picture = noise(33, 7);
  Rig rig("backend=auto");
  rig.stop();
  machine.failed_call.clear();
  machine.fail_countdown = nth;
  if (rig.start()) {
    rig.negotiate(picture);
  }
  std::vector<std::string> errors = rig.errors();
  if (errors.empty()) {
    rig.push(default_frame(picture));
    errors = rig.errors();
  }
  machine.fail_countdown = 0;
  fail_unless_equals_int(fake_cuda::pending_operations(), 0);
  fail_if(rig.stats().backend == "cpu");

  const Ref<GstBuffer> out(gst_harness_try_pull(rig.harness()));
  if (errors.empty()) {
    // Failing to pin is the one failure that is not an error. It costs the output or the staging
    // frames their pinned block.
    fail_unless(out && (is_pinned(out.get()) || !machine.failed_call.empty()));
    fail_unless_equals_int(fake_cuda::live_pinned_buffers(), machine.failed_call.empty() ? 2 : 1);
    expect_gray(out.get(), picture);
  } else {
    fail_if(out != nullptr);
    expect_contains(errors[0], machine.failed_call);
    expect_contains(errors[0], "the fake CUDA runtime says no");
  }
  rig.restart();
  expect_gray(rig.convert(picture).get(), picture);
}

// A first start differs from a later one, which finds the context that the first announced.
static bool first_start_succeeds(int nth) {
  Element element("backend=auto");
  machine.fail_countdown = nth;
  const bool started = element.start();
  machine.fail_countdown = 0;
  if (!started) {
    expect_contains(element.only_error(), machine.failed_call);
  }
  return started;
}

GST_START_TEST(each_failing_call_is_named_on_the_bus) {
  std::set<std::string> failed_calls;
  // Twice, because the calls that a process makes only once shift the count.
  for (int round = 0; round < 2; ++round) {
    for (int nth = 1; !first_start_succeeds(nth); ++nth) {
      failed_calls.insert(machine.failed_call);
    }
  }
  int nth = 0;
  do {
    run_with_failure(++nth);
    expect_nothing_held();
  } while (failed_calls.insert(machine.failed_call), !machine.failed_call.empty());

  for (const char* name :
       {"cudaGetDeviceCount", "cudaSetDevice", "cudaMalloc", "cudaStreamCreateWithPriority",
        "cudaStreamQuery", "cudaHostAlloc", "cudaMemcpy2DAsync", "cudaLaunchKernelEx"}) {
    fail_unless(failed_calls.contains(name), "%s never failed", name);
  }
}
GST_END_TEST

// A whole run: a start, a proposed pool, an output pool that grows, timing, new caps and a stop.
// Returns the call that failed.
static std::string live_with_failure(int path, const char* backend, int nth, bool keeps_failing) {
  PathRig rig(path, backend);
  const std::array pictures = {noise(33, 7), noise(33, 7, 1), noise(33, 7, 2), noise(20, 9)};
  std::vector<Ref<GstBuffer>> frames;
  frames.reserve(pictures.size());
  for (const Picture& picture : pictures) {
    frames.push_back(rig.frame_of(picture));
  }
  rig.stop();
  fake_cuda::current_context = nullptr;
  machine = {};
  machine.fail_countdown = nth;
  machine.keeps_failing = keeps_failing;

  std::vector<std::string> errors;
  const auto goes_on = [&] {
    fail_unless_equals_int(fake_cuda::pending_operations(), 0);
    fail_unless(fake_cuda::current_context == nullptr);
    return errors.empty() && (errors = rig.errors()).empty();
  };
  rig.start();
  std::size_t pushed = 0;
  for (; goes_on() && pushed < frames.size(); ++pushed) {
    rig.negotiate_for(pictures[pushed]);
    const Ref<GstCaps> caps(gst_pad_get_current_caps(rig.harness()->srcpad));
    const Ref<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
    if (!goes_on() || (gst_pad_peer_query(rig.harness()->srcpad, query.get()), !goes_on())) {
      break;
    }
    rig.set("timing", pushed == 1 ? "true" : "false");
    if (rig.push(again(frames[pushed])) != GST_FLOW_OK) {
      fail_if(goes_on(), "no error for %s", machine.failed_call.c_str());
      break;
    }
  }
  rig.stop();
  std::string failed_call = std::exchange(machine, {}).failed_call;

  fail_unless(errors.empty() || !failed_call.empty());
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), pushed);
  for (std::size_t i = 0; i < pushed; ++i) {
    expect_gray(Ref<GstBuffer>(gst_harness_pull(rig.harness())).get(), pictures[i]);
  }
  const std::vector<std::string> warnings = rig.warnings();
  if (!warnings.empty() && warnings[0].starts_with("Converting on the CPU: ")) {
    expect_contains(backend, "fastest");
    fail_unless(keeps_failing || warnings[0].find(failed_call) != std::string::npos);
  } else if (errors.empty()) {
    // The fallback from pinned memory, the calls around a pin or a release, and the choice of
    // route.
    std::set<std::string> harmless = {"", "cudaHostAlloc", "cuCtxGetCurrent", "cuCtxSetCurrent"};
    if (std::string_view(backend).starts_with("backend=fastest")) {
      harmless.insert("cuPointerGetAttributes");
    }
    fail_unless(harmless.contains(failed_call), "no error for %s", failed_call.c_str());
  } else if (!keeps_failing && errors[0].find("the buffer pool cannot") == std::string::npos) {
    expect_contains(errors[0], failed_call);
  }
  rig.restart();
  rig.discard_messages();
  rig.expect_converts(pictures[0]);
  return failed_call;
}

GST_START_TEST(any_failure_in_a_run_leaves_right_frames_and_nothing_held) {
  std::vector backends = {"backend=cuda"};
  // Only there has it calls of its own. With a device named, its start does not fall back.
  if (testing_rgb && is_pageable(path_at(__i__))) {
    backends.push_back("backend=fastest cuda-device-id=0");
  }
  for (const char* backend : backends) {
    for (const bool keeps_failing : {false, true}) {
      int nth = 1;
      for (; !live_with_failure(__i__, backend, nth, keeps_failing).empty(); ++nth) {
        expect_nothing_held();
      }
      fail_unless(nth > 50);
    }
  }
}
GST_END_TEST

GST_START_TEST(no_failure_ends_a_stream_that_fastest_converts_on_the_cpu) {
  std::set<std::string> failed_calls;
  for (const bool keeps_failing : {false, true}) {
    int nth = 0;
    do {
      machine = {};
      machine.fail_countdown = ++nth;
      machine.keeps_failing = keeps_failing;
      Rig rig("backend=fastest");
      for (const Picture& picture : {noise(33, 7), noise(33, 7, 1), noise(20, 9)}) {
        expect_gray(rig.convert(picture).get(), picture);
      }
      fail_unless(rig.errors().empty());
      fail_unless_equals_uint64(rig.stat("frames-on-cpu"), 3);
      failed_calls.insert(machine.failed_call);
    } while (!machine.failed_call.empty());
  }
  for (const char* name : {"cudaGetDeviceCount", "cudaMalloc", "cuPointerGetAttributes"}) {
    fail_unless(failed_calls.contains(name), "%s never failed", name);
  }
}
GST_END_TEST

GST_START_TEST(any_failure_to_prepare_gives_the_frames_size) {
  for (int nth = 1; nth < 8; ++nth) {
    PathRig rig(path_count() - 1);
    machine.keeps_failing = true;
    machine.fail_countdown = nth;
    rig.negotiate_for(noise(32, 8));
    machine = {};
    expect_contains(rig.errors().at(0), rgb_or_yuv("for frames of 768 bytes in and 256 bytes out",
                                                   "for frames of 256 bytes in and 256 bytes out"));
  }
}
GST_END_TEST

// Other formats for the same output caps, then another size. The pads keep the earlier caps.
GST_START_TEST(the_earlier_caps_work_after_a_failed_change) {
  int failures = 0;
  for (const auto& [format, width] :
       {std::pair{same_size_format(), 33}, {wider_format(), 33}, {usual_format(), 20}}) {
    for (int nth = 1;; ++nth, ++failures) {
      PathRig rig(__i__);
      rig.expect_converts(noise(33, 7));
      machine.keeps_failing = true;  // The pad sends refused caps again with the next event.
      machine.fail_countdown = nth;
      rig.negotiate_for(noise(width, 7), format);
      if (std::exchange(machine, {}).failed_call.empty()) {
        break;
      }
      rig.discard_messages();
      rig.expect_converts(noise(33, 7, 1));
    }
  }
  fail_unless(failures > 10);
}
GST_END_TEST

static const Cases kCases("faults", [](TCase* cases) {
  use_fresh_machine(cases);
  tcase_add_test(cases, each_failing_call_is_named_on_the_bus);
  tcase_add_test(cases, no_failure_ends_a_stream_that_fastest_converts_on_the_cpu);
  tcase_add_test(cases, any_failure_to_prepare_gives_the_frames_size);
  add_test_of_each_path(cases, any_failure_in_a_run_leaves_right_frames_and_nothing_held);
  add_test_of_each_path(cases, the_earlier_caps_work_after_a_failed_change);
});
