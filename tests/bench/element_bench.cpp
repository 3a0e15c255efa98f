// Our element between each kind of memory, beside its peers.
#include <gst/check/gstharness.h>

#include <optional>
#include <stdexcept>

#ifdef HAVE_LIBYUV
#include <libyuv/convert.h>
#endif

#include "bench/measure.hpp"
#include "support/source_pool.hpp"

using cudagray::Ref;

namespace {

constexpr const char* kHost = "video/x-raw";
constexpr const char* kDevice = "video/x-raw(memory:CUDAMemory)";

struct Case {
  const char* description;
  const char* from = kHost;
  const char* to = kHost;
  bool proposed_pool = true;
  const char* output_format = "GRAY8";
};

void fill(GstBuffer* frame, const std::vector<std::uint8_t>& pixels) {
  // A device frame is larger than its pixels, and is uploaded when the element first maps it.
  for (gsize offset = 0; offset < gst_buffer_get_size(frame); offset += pixels.size()) {
    gst_buffer_fill(frame, offset, pixels.data(), pixels.size());
  }
}

// The time from a push until the output has been pulled and released.
double time_element(const Case& test, Size size) {
  const std::string fields = ",framerate=30/1,width=" + std::to_string(size.width) +
                             ",height=" + std::to_string(size.height) + ",format=";
  const std::unique_ptr<GstHarness, void (*)(GstHarness*)> harness(
      gst_harness_new_parse(test.description), gst_harness_teardown);
  gst_harness_set_caps_str(harness.get(), (test.from + fields + "RGB").c_str(),
                           (test.to + fields + test.output_format).c_str());

  const std::vector<std::uint8_t> pixels = random_bytes(size.bytes(3));
  std::optional<SourcePool> pool;
  if (test.proposed_pool) {
    pool.emplace(harness.get());
  }
  std::vector<Ref<GstBuffer>> frames;
  while (frames.size() < rotation_length(pixels.size())) {
    frames.push_back(
        pool ? pool->acquire()
             : Ref<GstBuffer>(gst_buffer_new_allocate(nullptr, pixels.size(), nullptr)));
    fill(frames.back().get(), pixels);
  }
  const auto convert = [&](std::size_t i) {
    if (gst_harness_push(harness.get(), gst_buffer_ref(frames[i % frames.size()].get())) !=
        GST_FLOW_OK) {
      throw std::runtime_error(std::string(test.description) + " refused a frame");
    }
    gst_buffer_unref(gst_harness_pull(harness.get()));
  };
  for (std::size_t i = 0; test.from == kDevice && i < frames.size(); ++i) {
    convert(i);
  }
  return time_on_host(convert);
}

#ifdef HAVE_LIBYUV
double time_libyuv(Size size) {
  const std::vector frames(rotation_length(size.bytes(3)), random_bytes(size.bytes(3)));
  std::vector<std::uint8_t> gray(size.bytes(1));
  return time_on_host([&](std::size_t i) {
    libyuv::RAWToJ400(frames[i % frames.size()].data(), size.width * 3, gray.data(), size.width,
                      size.width, size.height);
  });
}
#endif

}  // namespace

void measure_elements(Size size, bool with_gpu, Column& column) {
  const auto add = [&](const char* name, const Case& test) {
    column.emplace_back(name, time_element(test, size));
  };
  constexpr const char* kOnGpu = "cudargbtogray backend=cuda";
  if (with_gpu && HAVE_CUDA_MEMORY) {
    add("identity", {.description = "identity", .proposed_pool = false, .output_format = "RGB"});
    add("element, device to device", {kOnGpu, kDevice, kDevice});
    add("element, device to host", {kOnGpu, kDevice, kHost});
    add("element, host to device", {kOnGpu, kHost, kDevice});
  }
  if (with_gpu) {
    add("element, proposed pool", {kOnGpu});
    add("element, ordinary memory", {.description = kOnGpu, .proposed_pool = false});
  }
  add("element, backend=cpu", {"cudargbtogray backend=cpu"});
  add("videoconvert", {"videoconvert"});
  add("videoconvert n-threads=16", {"videoconvert n-threads=16"});
#ifdef HAVE_LIBYUV
  column.emplace_back("libyuv, 1 thread", time_libyuv(size));
#endif
}
