// A real GPU with no memory left.
#include "cuda/resources.hpp"
#include "support/memory_paths.hpp"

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
  PathRig rig(__i__);
  Ref<GstBuffer> in = rig.frame_of(picture);
  {
    const auto taken = all_free_device_memory();
    rig.negotiate_for(picture);
    fail_unless_equals_int(rig.push(std::move(in)), GST_FLOW_NOT_NEGOTIATED);
  }
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
  const std::string error = rig.errors().at(0);
  expect_contains(error, " 8294400 bytes");
  const long staged_pixel = rig.from_host() ? pixel_size() : rig.path().to == kSystemMemory ? 1 : 0;
  if (staged_pixel > 0) {
    expect_contains(error, "cudaMalloc of " + std::to_string(staged_pixel * 3840 * 2160) +
                               " bytes failed: out of memory");
  }
  rig.restart();
  rig.expect_converts(picture);
}
GST_END_TEST

static const Cases kCases("exhaustion", [](TCase* cases) {
  add_test_of_each_path(cases, an_exhausted_device_is_an_error_with_the_size);
});
