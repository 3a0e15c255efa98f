// Input frames, and an element to push them through.
#pragma once

#include <gst/check/gstharness.h>

#include "bench/measure.hpp"
#include "util/refs.hpp"

inline constexpr const char* kHost = "video/x-raw";
inline constexpr const char* kDevice = "video/x-raw(memory:CUDAMemory)";
inline constexpr const char* kOnGpu = "cudatogray backend=cuda";

std::string caps_text(const char* memory, const char* format, Size size);

struct Setup {
  std::string description;
  const char* from = kHost;
  const char* to = kHost;
  const char* input_format = "RGB";
  const char* output_format = "GRAY8";
  bool pageable_output = false;  // Downstream brings a pool of its own.
  Size scaled_to{};
};

using Harness = std::shared_ptr<GstHarness>;

Harness make_harness(const Setup& setup, Size size);

// Pushes a frame, then pulls its output and releases it.
void convert(const Harness& harness, GstBuffer* frame);

// More random frames than a cache holds. Cases that share a ring meet the same memory.
class Ring {
 public:
  // `pixel_size` is what a conversion reads. Pageable memory has room for a byte more.
  explicit Ring(Size size, int pixel_size = 3);
  // From the pool that the harness's element proposes.
  Ring(Size size, const Harness& harness, int pixel_size = 3);

  std::size_t length() const { return frames_.size(); }
  GstBuffer* next() { return frames_[++turn_ % frames_.size()].get(); }
  const std::uint8_t* next_pixels();

 private:
  void fill(Size size, int pixel_size, const std::function<cudagray::Ref<GstBuffer>()>& allocate);

  std::vector<cudagray::Ref<GstBuffer>> frames_;
  std::size_t turn_ = 0;
};
