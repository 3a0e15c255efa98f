// Input frames, and an element to push them through.
#pragma once

#include <gst/check/gstharness.h>

#include <atomic>

#include "bench/measure.hpp"
#include "util/refs.hpp"

inline constexpr const char* kHost = "video/x-raw";
inline constexpr const char* kDevice = "video/x-raw(memory:CUDAMemory)";
inline constexpr const char* kOnGpu = "cudatogray backend=cuda";
inline constexpr const char* kByDefault = "cudatogray";

struct Setup {
  std::string description;
  const char* from = kHost;
  const char* to = kHost;
  const char* input_format = "RGB";
  const char* output_format = "GRAY8";
  bool pageable_output = false;  // Downstream brings a pool of its own.
  Size scaled_to{};

  std::string input_caps(Size size) const;
  std::string output_caps(Size size) const;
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
  // From the pool that the harness's element proposes. Each frame has been through it once.
  Ring(Size size, const Harness& harness, int pixel_size = 3);

  // Any thread may take one.
  GstBuffer* next() { return frames_[++turn_ % frames_.size()].get(); }
  const std::uint8_t* next_pixels();

 private:
  void fill(Size size, int pixel_size, const std::function<cudagray::Ref<GstBuffer>()>& allocate);

  std::vector<cudagray::Ref<GstBuffer>> frames_;
  std::atomic<std::size_t> turn_ = 0;
};
