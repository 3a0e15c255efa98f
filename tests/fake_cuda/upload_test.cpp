// The route from pageable memory to CUDAMemory that converts on the CPU.
#include "fake_cuda/fixture.hpp"
#include "support/device.hpp"

GST_START_TEST(only_the_gray_is_uploaded_in_bands_from_pinned_memory) {
  const Picture picture = noise(1920, 1080);
  MemoryRig rig(kSystemMemory, kCudaMemory, "backend=fastest timing=true");
  rig.negotiate_for(picture);
  machine = {};
  const Ref<GstBuffer> out = rig.convert(rig.frame_of(picture));
  fail_unless_equals_uint64(machine.uploaded_bytes, 1920L * 1080);
  fail_unless_equals_int(machine.copies, 3);
  fail_unless_equals_int(rig.stat("mean-upload-time"), 3 * fake_cuda::kUploadTime.count());
  for (const int count :
       {machine.launches, machine.copies_of_pageable_memory, machine.device_allocations[0],
        machine.pinned_allocations, machine.events_created, fake_cuda::pending_operations()}) {
    fail_unless_equals_int(count, 0);
  }
  rig.expect_output(out.get(), picture);
}
GST_END_TEST

GST_START_TEST(a_host_that_cannot_pin_uploads_pageable_gray) {
  const Picture picture = noise(33, 7);
  MemoryRig rig(kSystemMemory, kCudaMemory, "backend=fastest");
  machine.can_pin = false;
  const Ref<GstBuffer> out = rig.convert(picture);
  expect_contains(rig.warnings().at(0), "Using pageable memory, which is slower");
  machine.can_pin = true;
  rig.expect_output(out.get(), picture);
}
GST_END_TEST

GST_START_TEST(a_full_device_is_an_error_where_the_output_must_lie_on_it) {
  MemoryRig rig(kSystemMemory, kCudaMemory, "backend=fastest");
  machine.device_is_full = true;
  rig.negotiate_for(noise(32, 8));
  expect_contains(rig.errors().at(0), "cudaMalloc");
  fail_unless(rig.warnings().empty());
}
GST_END_TEST

GST_START_TEST(a_missing_gpu_is_named_where_a_neighbor_needs_one) {
  for (const std::string& memory : {kSystemMemory, kCudaMemory, std::string("video/x-raw(ANY)")}) {
    Rig rig("backend=fastest");
    gst_harness_set_sink_caps_str(rig.harness(), memory.c_str());
    machine.device_count_status = cudaErrorNoDevice;
    rig.restart();
    machine = {};
    const std::vector<std::string> warnings = rig.warnings();
    fail_unless_equals_int(warnings.size(), memory == kCudaMemory ? 1 : 0);
    for (const std::string& warning : warnings) {
      expect_contains(warning, "Converting on the CPU: cudaGetDeviceCount failed");
    }
  }
}
GST_END_TEST

static const Cases kCases("upload", [](TCase* cases) {
  use_fresh_machine(cases);
  tcase_add_test(cases, only_the_gray_is_uploaded_in_bands_from_pinned_memory);
  tcase_add_test(cases, a_host_that_cannot_pin_uploads_pageable_gray);
  tcase_add_test(cases, a_full_device_is_an_error_where_the_output_must_lie_on_it);
  tcase_add_test(cases, a_missing_gpu_is_named_where_a_neighbor_needs_one);
});
