// What only the CUDA backend does. Runs on a GPU and on fake CUDA.
#include "support/pinned.hpp"
#include "support/pipeline.hpp"
#include "support/rig.hpp"
#include "support/source_pool.hpp"

GST_START_TEST(auto_takes_the_gpu_without_a_warning) {
  for (const std::string device : {"-1", "0"}) {
    Rig rig("backend=auto cuda-device-id=" + device);
    fail_unless(rig.warnings().empty());
    cudaDeviceProp properties{};
    fail_unless_equals_int(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
    fail_unless(rig.stats().backend == "cuda");
    fail_unless(rig.stats().device_name == properties.name);
  }
}
GST_END_TEST

GST_START_TEST(device_buffers_are_allocated_at_negotiation_alone) {
  Rig rig;
  fail_unless_equals_uint64(rig.stats().device_allocations, 0);
  rig.negotiate(noise(161, 121));
  const guint64 allocations = rig.stats().device_allocations;
  fail_unless(allocations > 0);

  for (unsigned seed = 0; seed < 100; ++seed) {
    const Picture picture = noise(161, 121, seed);
    expect_gray(rig.convert(frame_with_meta(picture, usual_format(), {0, 483 + seed})).get(),
                picture);
  }
  fail_unless_equals_uint64(rig.stats().frames_converted, 100);
  fail_unless_equals_uint64(rig.stats().device_allocations, allocations);

  rig.convert(noise(161, 121), same_size_format());  // New caps that need the same buffers.
  fail_unless_equals_uint64(rig.stats().device_allocations, allocations);
}
GST_END_TEST

GST_START_TEST(stock_neighbors_get_pinned_memory) {
  for (const char* sink : {"fakesink", "videoconvert ! video/x-raw,format=I420 ! fakesink"}) {
    const auto [in, out] = run_between("videotestsrc num-buffers=3", sink);
    fail_unless(is_pinned(in.get()));
    fail_unless(is_pinned(out.get()));
  }
}
GST_END_TEST

// Only pinned copies are truly asynchronous, so this is where a missing sync shows on a GPU.
GST_START_TEST(pinned_frames_are_complete_when_pushed) {
  Rig rig;
  rig.negotiate(video_caps(usual_format(), 3840, 2160));
  const SourcePool pool(rig.harness());
  for (unsigned seed = 0; seed < 3; ++seed) {
    const Picture picture = noise(3840, 2160, seed);
    const Bytes pixels = packed(picture, usual_format());
    Ref<GstBuffer> in = pool.acquire();
    fail_unless(is_pinned(in.get()));
    gst_buffer_fill(in.get(), 0, pixels.data(), pixels.size());

    const Ref<GstBuffer> out = rig.convert(std::move(in));
    Bytes last_row(3840);  // Read first, because it arrives last.
    gst_buffer_extract(out.get(), 3840UL * 2159, last_row.data(), last_row.size());
    const Bytes expected = reference_gray(picture);
    expect_same(last_row, Bytes(expected.end() - 3840, expected.end()));
    expect_same(bytes_of(out.get()), expected);
  }
}
GST_END_TEST

static const Cases kCases("cuda", kEveryElement, [](TCase* cases) {
  tcase_add_test(cases, auto_takes_the_gpu_without_a_warning);
  tcase_add_test(cases, device_buffers_are_allocated_at_negotiation_alone);
  tcase_add_test(cases, stock_neighbors_get_pinned_memory);
  tcase_add_test(cases, pinned_frames_are_complete_when_pushed);
});
