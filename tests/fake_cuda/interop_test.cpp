// CUDAMemory where only fake CUDA can look: a second GPU, a full one, and exact counts.
#include <utility>

#include "fake_cuda/fixture.hpp"
#include "support/device.hpp"
#include "support/source_pool.hpp"

namespace {

// Stands for a model's batch.
struct DefaultStreamWork {
  explicit DefaultStreamWork(const MemoryRig& rig) {
    gst_cuda_context_push(rig.context().get());
    const auto work = [](void* flag) { *static_cast<bool*>(flag) = true; };
    expect_success(cudaLaunchHostFunc(nullptr, work, &has_run));
  }
  ~DefaultStreamWork() {
    expect_success(cudaStreamSynchronize(nullptr));
    gst_cuda_context_pop(nullptr);
  }

  mutable bool has_run = false;
};

}  // namespace

GST_START_TEST(a_small_frame_costs_an_upload_at_most_and_no_allocation) {
  const auto& [from, to] = kRoutes[__i__];
  {
    const Picture picture = noise(33, 7);
    MemoryRig rig(from, to, "", new_context().get());
    const Ref<GstBuffer> in = rig.frame_of(picture);
    rig.negotiate_for(picture);
    machine = {};
    Ref<GstBuffer> last;  // Sinks keep one.
    for (int frame = 0; frame < 10; ++frame) {
      last = rig.convert(again(in));
    }
    fail_unless_equals_int(machine.copies, from == kSystemMemory ? 10 : 0);
    fail_unless_equals_int(machine.device_allocations[0], 0);
    fail_unless_equals_int(machine.default_stream_operations, 0);
    fail_unless_equals_int(fake_cuda::pending_operations(), 0);
  }
  expect_nothing_held();
}
GST_END_TEST

GST_START_TEST(only_device_frames_wait_for_the_default_stream_and_only_if_asked) {
  const auto& [from, to] = kRoutes[__i__];
  const Picture picture = noise(33, 7);
  for (const auto& [properties, waits] : {std::pair{"", !testing_cudatogray},
                                          {"wait-default-stream=true", true},
                                          {"wait-default-stream=false", false},
                                          {"backend=fastest wait-default-stream=true", true},
                                          {"backend=fastest wait-default-stream=false", false}}) {
    MemoryRig rig(from, to, properties);
    const Ref<GstBuffer> in = rig.frame_of(picture);  // Kept, as freeing it would wait.
    rig.negotiate_for(picture);
    const DefaultStreamWork work(rig);
    const Ref<GstBuffer> out = rig.convert(again(in));
    fail_unless(work.has_run == (waits && (from == kCudaMemory || to == kCudaMemory)));
    rig.expect_output(out.get(), picture);
  }
}
GST_END_TEST

GST_START_TEST(a_frame_that_passes_through_waits_only_if_asked_and_then_sleeps) {
  for (const bool waits : {false, true}) {
    MemoryRig rig(kCudaMemory, kCudaMemory, waits ? "wait-default-stream=true" : "");
    rig.negotiate_for(noise(32, 8), "GRAY8");
    const Ref<GstBuffer> frame = SourcePool(rig.harness()).acquire();
    const DefaultStreamWork work(rig);
    machine = {};
    machine.is_busy = true;
    fail_unless(rig.convert(again(frame)) == frame);
    fail_unless(work.has_run == waits && machine.spinning_syncs == 0);
  }
}
GST_END_TEST

GST_START_TEST(input_from_another_device_is_refused_by_name) {
  const Picture picture = noise(33, 7);
  const Ref<GstCudaContext> second_gpu = new_context(1);
  MemoryRig rig(kCudaMemory, kCudaMemory);
  rig.negotiate_for(picture);
  fail_unless_equals_int(rig.push(device_frame(second_gpu.get(), picture)), GST_FLOW_ERROR);
  const std::string error = rig.only_error();
  expect_contains(error, "it is on CUDA device 1 (context 0x");
  expect_contains(error, "this element runs on CUDA device 0 (context 0x");
  expect_contains(error, "set cuda-device-id=1");
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);

  rig.set("cuda-device-id", "1");
  rig.restart();
  rig.negotiate_for(picture);
  rig.expect_output(rig.convert(device_frame(second_gpu.get(), picture)).get(), picture);
}
GST_END_TEST

GST_START_TEST(a_shared_context_picks_the_device_unless_one_is_named) {
  const Ref<GstCudaContext> second_gpu = new_context(1);
  for (const auto& [id, name] : {std::pair<std::string, std::string>{"-1", "Fake GPU 1"},
                                 {"0", "Fake GPU 0"},
                                 {"1", "Fake GPU 1"}}) {
    MemoryRig rig(kCudaMemory, kCudaMemory, "cuda-device-id=" + id, second_gpu.get());
    fail_unless(rig.stats().device_name == name);
    fail_unless((rig.context() == second_gpu) == (id != "0"));
    rig.expect_converts(noise(33, 7));
  }
}
GST_END_TEST

GST_START_TEST(a_siblings_device_id_does_not_move_the_default) {
  const MemoryRig named(kSystemMemory, kSystemMemory, "cuda-device-id=1");
  const MemoryRig sibling(kSystemMemory, kSystemMemory, "", named.context().get());
  fail_unless(sibling.stats().device_name == "Fake GPU 0");
}
GST_END_TEST

// A decoder's context names a device, but the user has not.
GST_START_TEST(auto_falls_back_from_a_shared_context_that_it_has_no_code_for) {
  machine.kernel_status = cudaErrorNoKernelImageForDevice;
  Rig rig("backend=auto", as_gst_context(new_context(1).get()).get());
  expect_contains(rig.warnings().at(0), "rebuild it with CUDA 12 and -Dcuda-architectures=61");
  fail_unless(rig.offered_memories("sink") == std::vector{kSystemMemory});
  expect_gray(rig.convert(noise(33, 7)).get(), noise(33, 7));
}
GST_END_TEST

GST_START_TEST(a_full_device_is_an_error_with_the_size) {
  const Picture picture = noise(32, 8);
  const bool at_negotiation = __i__ == 0;
  {
    MemoryRig rig(kCudaMemory, kCudaMemory);
    const Ref<GstBuffer> in = rig.frame_of(picture);
    machine.device_is_full = at_negotiation;
    rig.negotiate_for(picture);
    machine.device_is_full = true;
    // Nothing is pulled, so the pool has to grow.
    while (rig.push(again(in)) == GST_FLOW_OK) {
      fail_unless(gst_harness_buffers_in_queue(rig.harness()) <= 2);
    }
    expect_contains(rig.errors().at(0), "a frame of 256 bytes in device memory");
    machine.device_is_full = false;
    while (Ref<GstBuffer>(gst_harness_try_pull(rig.harness()))) {
    }
    rig.restart();
    rig.expect_converts(picture);
  }
  expect_nothing_held();
}
GST_END_TEST

// xBGR has a pool of our own, and the others have GStreamer's.
GST_START_TEST(an_input_pool_on_a_full_device_says_so) {
  for (const std::string& format : {usual_format(), wider_format()}) {
    machine = {};
    MemoryRig rig(kCudaMemory, kCudaMemory);
    rig.negotiate_for(noise(32, 8), format);
    const SourcePool pool(rig.harness());
    machine.device_is_full = true;
    std::vector<Ref<GstBuffer>> in_flight;
    while (in_flight.emplace_back(pool.try_acquire())) {
    }
    const std::string error = rig.only_error();
    expect_contains(error, "Cannot allocate an input frame: the buffer pool cannot provide");
    expect_contains(error, " bytes in device memory");
  }
}
GST_END_TEST

GST_START_TEST(each_failing_call_gives_an_error_or_the_right_frame) {
  const Picture picture = noise(33, 7);
  bool failed = true;
  for (int nth = 1; failed; ++nth) {
    {
      MemoryRig rig(kCudaMemory, __i__ == 0 ? kCudaMemory : kSystemMemory);
      Ref<GstBuffer> in = device_frame(new_context().get(), picture);  // So that the element moves.
      machine.fail_countdown = nth;
      rig.negotiate_for(picture);
      rig.push(std::move(in));
      failed = std::exchange(machine.fail_countdown, 0) == 0;
      fail_unless_equals_int(fake_cuda::pending_operations(), 0);
      if (const Ref<GstBuffer> out{gst_harness_try_pull(rig.harness())}) {
        rig.expect_output(out.get(), picture);
      } else {
        fail_if(!failed || rig.errors().empty());
      }
      rig.errors();
      rig.restart();
      rig.expect_converts(picture);
    }
    expect_nothing_held();
  }
}
GST_END_TEST

GST_START_TEST(a_failed_move_leaves_the_element_able_to_move_back) {
  const Picture picture = noise(33, 7);
  MemoryRig rig(kCudaMemory, kSystemMemory);
  rig.negotiate_for(picture);
  const Ref<GstCudaContext> first = rig.context();
  Ref<GstBuffer> foreign = device_frame(new_context().get(), picture);
  machine.device_is_full = true;
  fail_if(rig.push(std::move(foreign)) == GST_FLOW_OK);
  expect_contains(rig.errors().at(0), "cudaMalloc");
  machine.device_is_full = false;
  rig.expect_output(rig.convert(device_frame(first.get(), picture)).get(), picture);
  fail_unless(rig.context() == first);
}
GST_END_TEST

static const Cases kStreamCases("streams", kEveryElement, [](TCase* cases) {
  use_fresh_machine(cases);
  tcase_add_loop_test(cases, a_small_frame_costs_an_upload_at_most_and_no_allocation, 0,
                      kRoutes.size());
  tcase_add_loop_test(cases, only_device_frames_wait_for_the_default_stream_and_only_if_asked, 0,
                      kRoutes.size());
});

static const Cases kCases("interop-machine", [](TCase* cases) {
  use_fresh_machine(cases);
  if (testing_rgb) {
    tcase_add_test(cases, a_frame_that_passes_through_waits_only_if_asked_and_then_sleeps);
  }
  tcase_add_test(cases, input_from_another_device_is_refused_by_name);
  tcase_add_test(cases, a_shared_context_picks_the_device_unless_one_is_named);
  tcase_add_test(cases, a_siblings_device_id_does_not_move_the_default);
  tcase_add_test(cases, auto_falls_back_from_a_shared_context_that_it_has_no_code_for);
  tcase_add_loop_test(cases, a_full_device_is_an_error_with_the_size, 0, 2);
  tcase_add_test(cases, a_failed_move_leaves_the_element_able_to_move_back);
  tcase_add_test(cases, an_input_pool_on_a_full_device_says_so);
  tcase_add_loop_test(cases, each_failing_call_gives_an_error_or_the_right_frame, 0, 2);
});
