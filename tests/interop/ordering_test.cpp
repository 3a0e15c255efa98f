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

// The narrow elements need not be told.
static std::string waiting() { return testing_cudatogray ? "wait-default-stream=true" : ""; }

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
  MemoryRig rig(kCudaMemory, __i__ % 2 == 0 ? kCudaMemory : kSystemMemory,
                __i__ < 2 ? "wait-default-stream=false" : "wait-default-stream=true");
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
  MemoryRig rig(kCudaMemory, __i__ == 0 ? kCudaMemory : kSystemMemory, waiting());
  expect_waits_for(rig, rig.frame_of(numbered(0)).get(), nullptr);
}
GST_END_TEST

static void expect_passes_complete(MemoryRig& rig, const Ref<GstBuffer>& frame,
                                   cudaStream_t stream) {
  {
    const DeviceView view(frame.get(), GST_MAP_WRITE);
    delay(stream);
    expect_success(cudaMemsetAsync(view.data(), level_of(1), view.size(), stream));
  }
  fail_unless(rig.convert(again(frame)) == frame);
  expect_gray_on_device(frame.get(), numbered(1));
}

GST_START_TEST(a_frame_that_passes_through_is_complete_too) {
  MemoryRig rig(kCudaMemory, kCudaMemory, waiting());
  rig.negotiate_for(numbered(0), "GRAY8");
  expect_passes_complete(rig, SourcePool(rig.harness()).acquire(), nullptr);
#if GST_CHECK_VERSION(1, 24, 0)
  GstCudaStream* stream = gst_cuda_stream_new(rig.context().get());
  const Ref<GstBuffer> frame = blank_device_frame(
      rig.context().get(), "RGBA", 320, 240,
      [&](GstStructure* config) { gst_buffer_pool_config_set_cuda_stream(config, stream); });
  gst_buffer_get_video_meta(frame.get())->format = GST_VIDEO_FORMAT_GRAY8;
  rig.set("wait-default-stream", "false");
  rig.restart();
  rig.negotiate_for(numbered(0), "GRAY8");
  expect_passes_complete(rig, frame, gst_cuda_stream_get_handle(stream));
  gst_cuda_stream_unref(stream);
#endif
}
GST_END_TEST

// Frames 1 and 2 have the pool's two buffers. The first is let go while `stream` still reads it.
static void expect_no_reuse_under_a_reader(MemoryRig& rig, cudaStream_t stream) {
  Ref<GstBuffer> out = rig.convert(numbered(1));
  const Ref<GstBuffer> copy(gst_buffer_copy_deep(rig.convert(default_frame(numbered(2))).get()));
  {
    const DeviceView from(out.get(), GST_MAP_READ);
    const DeviceView to(copy.get(), GST_MAP_WRITE);
    delay(stream);
    expect_success(cudaMemcpy2DAsync(to.data(), to.pitch(), from.data(), from.pitch(), 320, 240,
                                     cudaMemcpyDeviceToDevice, stream));
  }
  out.reset();
  for (std::uint8_t number = 3; number < 6; ++number) {
    rig.convert(default_frame(numbered(number)));
  }
  expect_gray(copy.get(), numbered(1));
}

// On 1.22 a deep copy is such a reader.
GST_START_TEST(output_is_not_reused_under_a_reader_on_the_default_stream) {
  MemoryRig rig(kSystemMemory, kCudaMemory, waiting() + (__i__ == 0 ? "" : " backend=fastest"));
  expect_no_reuse_under_a_reader(rig, nullptr);
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 24, 0)
GST_START_TEST(output_is_not_reused_under_a_reader_on_its_own_stream) {
  MemoryRig rig(
      kSystemMemory, kCudaMemory,
      __i__ == 0 ? "wait-default-stream=false" : "wait-default-stream=false backend=fastest");
  GstCudaStream* stream = gst_cuda_stream_new(rig.context().get());
  rig.downstream_allocation = [&](GstQuery* query) {
    const Ref<GstBufferPool> pool(gst_cuda_buffer_pool_new(rig.context().get()));
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(
        config, caps_of(video_caps("RGBA", 320, 240, kCudaMemory)).get(), 0, 0, 0);
    gst_buffer_pool_config_set_cuda_stream(config, stream);
    fail_unless(gst_buffer_pool_set_config(pool.get(), config));
    gst_query_add_allocation_pool(query, pool.get(), 0, 0, 0);
  };
  expect_no_reuse_under_a_reader(rig, gst_cuda_stream_get_handle(stream));
  gst_cuda_stream_unref(stream);
}
GST_END_TEST
#endif

static const Cases kCases("ordering", [](TCase* cases) {
#if GST_CHECK_VERSION(1, 24, 0)
  tcase_add_loop_test(cases, input_waits_for_the_producers_stream, 0, 4);
  tcase_add_loop_test(cases, output_is_not_reused_under_a_reader_on_its_own_stream, 0, 2);
#endif
  if (testing_rgb) {
    tcase_add_test(cases, a_frame_that_passes_through_is_complete_too);
  }
});

static const Cases kDefaultCases("default-stream", kEveryElement, [](TCase* cases) {
  tcase_add_loop_test(cases, input_waits_for_the_default_stream, 0, 2);
  tcase_add_loop_test(cases, output_is_not_reused_under_a_reader_on_the_default_stream, 0, 2);
});
