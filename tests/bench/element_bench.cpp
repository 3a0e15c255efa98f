// RGB in host memory to grey in host memory: our element beside its peers.
#include <gst/check/gstharness.h>

#include <stdexcept>

#ifdef HAVE_LIBYUV
#include <libyuv/convert.h>
#endif

#include "bench/measure.hpp"
#include "support/source_pool.hpp"

using cudagray::Ref;

namespace {

enum class Memory { kProposedPool, kOrdinary };

// The time from a push until the output has been pulled and released.
double time_element(const char* description, Size size, Memory memory) {
  const std::string caps = "video/x-raw,framerate=30/1,width=" + std::to_string(size.width) +
                           ",height=" + std::to_string(size.height) + ",format=";
  const std::unique_ptr<GstHarness, void (*)(GstHarness*)> harness(
      gst_harness_new_parse(description), gst_harness_teardown);
  gst_harness_set_caps_str(harness.get(), (caps + "RGB").c_str(), (caps + "GRAY8").c_str());

  const std::vector<std::uint8_t> pixels = random_bytes(size.bytes(3));
  const SourcePool pool(harness.get());
  std::vector<Ref<GstBuffer>> frames;
  while (frames.size() < rotation_length(pixels.size())) {
    frames.push_back(memory == Memory::kProposedPool ? pool.acquire()
                                                     : Ref<GstBuffer>(gst_buffer_new_allocate(
                                                           nullptr, pixels.size(), nullptr)));
    gst_buffer_fill(frames.back().get(), 0, pixels.data(), pixels.size());
  }
  return time_on_host([&](std::size_t i) {
    if (gst_harness_push(harness.get(), gst_buffer_ref(frames[i % frames.size()].get())) !=
        GST_FLOW_OK) {
      throw std::runtime_error(std::string(description) + " refused a frame");
    }
    gst_buffer_unref(gst_harness_pull(harness.get()));
  });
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
  const auto add = [&](const char* name, const char* description, Memory memory) {
    column.emplace_back(name, time_element(description, size, memory));
  };
  if (with_gpu) {
    add("element, proposed pool", "cudargbtogray backend=cuda", Memory::kProposedPool);
    add("element, ordinary memory", "cudargbtogray backend=cuda", Memory::kOrdinary);
  }
  add("element, backend=cpu", "cudargbtogray backend=cpu", Memory::kProposedPool);
  add("videoconvert", "videoconvert", Memory::kProposedPool);
  add("videoconvert n-threads=16", "videoconvert n-threads=16", Memory::kProposedPool);
#ifdef HAVE_LIBYUV
  column.emplace_back("libyuv, 1 thread", time_libyuv(size));
#endif
}
