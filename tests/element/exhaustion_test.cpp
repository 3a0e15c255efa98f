// A real GPU with no memory left.
#include "cuda/resources.hpp"
#include "support/ways.hpp"

static std::vector<cudagray::DeviceMemory> all_free_device_memory() {
  std::vector<cudagray::DeviceMemory> blocks;
  for (std::size_t size = 1UL << 40; size >= 2UL << 20;) {
    try {
      blocks.push_back(cudagray::make_device_memory({0}, size));
    } catch (const std::runtime_error&) {
      size /= 2;
    }
  }
  return blocks;
}

GST_START_TEST(an_exhausted_device_is_an_error_with_the_size) {
  const Picture picture = noise(3840, 2160);
  WayRig rig(__i__);
  Ref<GstBuffer> in = rig.frame_of(picture);
  {
    const auto taken = all_free_device_memory();
    rig.negotiate_for(picture);
    fail_unless_equals_int(rig.push(std::move(in)), GST_FLOW_NOT_NEGOTIATED);
  }
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
  // Bytes a pixel of the staging frames, which come first.
  const int staged = (rig.from_host() ? 3 : 0) + (rig.way().to == kSystemMemory ? 1 : 0);
  expect_contains(rig.errors().at(0), staged > 0 ? "cudaMalloc of " +
                                                       std::to_string(staged * 3840 * 2160) +
                                                       " bytes failed: out of memory"
                                                 : "a frame of 8294400 bytes in device memory");
  rig.restart();
  rig.expect_converts(picture);
}
GST_END_TEST

static const Cases kCases("exhaustion", [](TCase* cases) {
  add_test_of_each_way(cases, an_exhausted_device_is_an_error_with_the_size);
});
