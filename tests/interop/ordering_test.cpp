// Work that others have queued on a frame. Each delays its stream, so that a missing wait shows.
#include "support/device.hpp"
#include "support/source_pool.hpp"

static void delay(cudaStream_t stream) {
  const auto sleep = [](void*) { g_usleep(30'000); };
  expect_success(cudaLaunchHostFunc(stream, sleep, nullptr));
}

// Every byte of frame n is this, so that each frame has a grey of its own, in limited range too.
static std::uint8_t level_of(int number) { return 20 + number; }

static Picture numbered(int number) {
  return plain(320, 240, {level_of(number), level_of(number), level_of(number)});
}

static void expect_waits_for(MemoryRig& rig, GstBuffer* frame, cudaStream_t stream) {
  rig.negotiate_for(numbered(0));
  for (std::uint8_t number = 1; number <= 10; ++number) {
    {
      const DeviceView view(frame, GST_MAP_WRITE);
      delay(stream);
      expect_success(cudaMemsetAsync(view.data(), level_of(number), view.size(), stream));
    }
    rig.expect_output(rig.convert(Ref<GstBuffer>(gst_buffer_ref(frame))).get(), numbered(number));
  }
}

#if GST_CHECK_VERSION(1, 24, 0)
GST_START_TEST(input_waits_for_the_producers_stream) {
  MemoryRig rig(kCudaMemory, __i__ == 0 ? kCudaMemory : kSystemMemory);
  GstCudaStream* stream = gst_cuda_stream_new(rig.context().get());
  const Ref<GstBuffer> frame = blank_device_frame(
      rig.context().get(), usual_format(), 320, 240,
      [&](GstStructure* config) { gst_buffer_pool_config_set_cuda_stream(config, stream); });
  expect_waits_for(rig, frame.get(), gst_cuda_stream_get_handle(stream));
  gst_cuda_stream_unref(stream);
}
GST_END_TEST
#endif

GST_START_TEST(input_waits_for_the_default_stream) {
  MemoryRig rig(kCudaMemory, __i__ == 0 ? kCudaMemory : kSystemMemory);
  expect_waits_for(rig, rig.frame_of(numbered(0)).get(), nullptr);
}
GST_END_TEST

GST_START_TEST(a_frame_that_passes_through_is_complete_too) {
  MemoryRig rig(kCudaMemory, kCudaMemory);
  rig.negotiate_for(numbered(0), "GRAY8");
  const Ref<GstBuffer> frame = SourcePool(rig.harness()).acquire();
  {
    const DeviceView view(frame.get(), GST_MAP_WRITE);
    delay(nullptr);
    expect_success(cudaMemsetAsync(view.data(), level_of(1), view.size(), nullptr));
  }
  fail_unless(rig.convert(again(frame)) == frame);
  expect_gray_on_device(frame.get(), numbered(1));
}
GST_END_TEST

// On 1.22 a deep copy is such a reader.
GST_START_TEST(output_is_not_reused_under_a_reader_on_the_default_stream) {
  MemoryRig rig(kSystemMemory, kCudaMemory);
  Ref<GstBuffer> out = rig.convert(numbered(1));
  const Ref<GstBuffer> copy(gst_buffer_copy_deep(rig.convert(default_frame(numbered(2))).get()));
  {
    const DeviceView from(out.get(), GST_MAP_READ);
    const DeviceView to(copy.get(), GST_MAP_WRITE);
    delay(nullptr);
    expect_success(cudaMemcpy2DAsync(to.data(), to.pitch(), from.data(), from.pitch(), 320, 240,
                                     cudaMemcpyDeviceToDevice, nullptr));
  }
  out.reset();
  for (std::uint8_t number = 3; number < 6; ++number) {
    rig.convert(default_frame(numbered(number)));
  }
  expect_gray(copy.get(), numbered(1));
}
GST_END_TEST

static const Cases kCases("ordering", [](TCase* cases) {
#if GST_CHECK_VERSION(1, 24, 0)
  tcase_add_loop_test(cases, input_waits_for_the_producers_stream, 0, 2);
#endif
  tcase_add_loop_test(cases, input_waits_for_the_default_stream, 0, 2);
  if (testing_cudatogray && testing_rgb) {
    tcase_add_test(cases, a_frame_that_passes_through_is_complete_too);
  }
  tcase_add_test(cases, output_is_not_reused_under_a_reader_on_the_default_stream);
});
