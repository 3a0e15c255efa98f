// cudatogray between each kind of memory, beside GStreamer's own.
#include "bench/cases.hpp"

Case element_case(const std::string& name, const Setup& setup, Size size, Ring& ring) {
  return {name, [&ring, harness = make_harness(setup, size)] { convert(harness, ring.next()); }};
}

namespace {

const std::string kOnCpu = "cudatogray backend=cpu n-threads=";

// Its rows are aligned to 4 bytes and no more. Its time is scaled up to the full width.
Case narrower_case(const std::string& name, const Setup& setup, Size size, Ring& ring) {
  Case test = element_case(name + ", width - 5", setup, {size.width - 5, size.height}, ring);
  test.frames = (size.width - 5.0) / size.width;
  return test;
}

// Each element has its own ring, since device frames belong to a context.
Case pooled_input_case(const std::string& name, const Setup& setup, Size size, int pixel_size = 3) {
  const Harness harness = make_harness(setup, size);
  const auto ring = std::make_shared<Ring>(size, harness, pixel_size);
  return {name, [=] { convert(harness, ring->next()); }};
}

Setup nv12(const std::string& element, const char* from = kHost, const char* to = kHost) {
  return {element, from, to, "NV12"};
}

}  // namespace

void add_device_frame_cases(Size size, Ring& pinned, Cases& cases) {
  cases.push_back(
      element_case("identity", {.description = "identity", .output_format = "RGB"}, size, pinned));
  cases.push_back(pooled_input_case("element, device to device", {kOnGpu, kDevice, kDevice}, size));
  cases.push_back(pooled_input_case("element, device to host", {kOnGpu, kDevice, kHost}, size));
  cases.push_back(element_case("element, host to device", {kOnGpu, kHost, kDevice}, size, pinned));
}

void add_pinned_cases(Size size, Ring& pinned, Cases& cases) {
  cases.push_back(element_case("element, pinned", {kOnGpu}, size, pinned));
  cases.push_back(narrower_case("element, pinned", {kOnGpu}, size, pinned));
  cases.push_back(element_case("element, pinned, timing=true",
                               {kOnGpu + std::string(" timing=true")}, size, pinned));
}

void add_pageable_cases(Size size, Ring& pageable, Cases& cases) {
  cases.push_back(element_case("element, pageable", {kOnGpu}, size, pageable));
  cases.push_back(narrower_case("element, pageable", {kOnGpu}, size, pageable));
  cases.push_back(element_case("element, pageable in and out",
                               {.description = kOnGpu, .pageable_output = true}, size, pageable));
  if (HAVE_CUDA_MEMORY) {
    cases.push_back(
        element_case("element, pageable to device", {kOnGpu, kHost, kDevice}, size, pageable));
    cases.push_back(element_case("backend=fastest, pageable to device",
                                 {kByDefault, kHost, kDevice}, size, pageable));
  }
}

void add_cpu_cases(Size size, Ring& pageable, Cases& cases) {
  cases.push_back(narrower_case("RGB, backend=cpu, 1 thread", {kOnCpu + "1"}, size, pageable));
  cases.push_back(element_case("RGB, backend=cpu, 1 thread, limited range",
                               {kOnCpu + "1 input-range=limited"}, size, pageable));
  cases.push_back(element_case("backend=fastest, pageable", {kByDefault}, size, pageable));
  cases.push_back(element_case("backend=cpu", {kOnCpu + "0"}, size, pageable));
  cases.push_back(element_case("backend=cpu, 16 threads", {kOnCpu + "16"}, size, pageable));
  cases.push_back(
      element_case("videoconvert, 16 threads", {"videoconvert n-threads=16"}, size, pageable));
}

void add_format_cases(Kind kind, Size size, bool with_gpu, Ring& pageable, Cases& cases) {
  const std::string name = kind.name();
  const auto setup = [&](const std::string& elements) {
    return Setup{elements, kHost, kHost, kind.input, kind.output};
  };
  // RGB's is "element, pinned", and larger pixels only take longer to upload.
  if (with_gpu && name != "RGB" && kind.bytes_read() <= 3) {
    cases.push_back(pooled_input_case(name + ", pinned", setup(kOnGpu), size, kind.bytes_read()));
  }
  cases.push_back(
      element_case(name + ", backend=cpu, 1 thread", setup(kOnCpu + "1"), size, pageable));
  if (kind.is_to_gray8() && !kind.is_bayer() && kind.bytes_read() <= 4) {
    cases.push_back(element_case(name + ", videoconvert", setup("videoconvert"), size, pageable));
  }
  add_opencv_case(kind, size, pageable, cases);
}

void add_nv12_cases(Size size, bool with_gpu, Ring& pageable, Cases& cases) {
  if (with_gpu && HAVE_CUDA_MEMORY) {
    cases.push_back(
        pooled_input_case("NV12, device to device", nv12(kOnGpu, kDevice, kDevice), size, 1));
    cases.push_back(pooled_input_case("NV12 to NV12, device to device",
                                      {kOnGpu, kDevice, kDevice, "NV12", "NV12"}, size, 1));
    cases.push_back(pooled_input_case("NV12, device to host", nv12(kOnGpu, kDevice), size, 1));
  }
  if (with_gpu) {
    cases.push_back(element_case("NV12, pageable", nv12(kOnGpu), size, pageable));
  }
  cases.push_back(element_case("NV12, backend=cpu", nv12(kOnCpu + "0"), size, pageable));
}

void add_scaling_cases(Kind kind, Size size, Size to, [[maybe_unused]] bool with_gpu,
                       Ring& pageable, Cases& cases) {
  const auto add = [&](const char* row, const std::string& elements, Size output, Ring& ring) {
    const Setup setup{.description = elements, .input_format = kind.input, .scaled_to = output};
    cases.push_back(element_case(kind.name() + ", " + row, setup, size, ring));
  };
#ifdef HAVE_CUDA
  if (with_gpu && kind.has_scaling_peers()) {
    const auto pinned = std::make_shared<Ring>(
        size, make_harness({kOnGpu, kHost, kHost, kind.input}, size), kind.bytes_read());
    cases.push_back(
        upload_case(kind.name() + ", upload alone", size.bytes(kind.bytes_read()), pinned));
    add("pinned", kOnGpu, to, *pinned);
    add("pinned, nearest", kOnGpu + std::string(" scale-method=nearest"), to, *pinned);
    add("pageable", kOnGpu, to, pageable);
  }
#endif
  add("1 thread, unscaled", kOnCpu + "1", size, pageable);
  add("1 thread", kOnCpu + "1", to, pageable);
  if (kind.has_scaling_peers()) {
    add("1 thread, nearest", kOnCpu + "1 scale-method=nearest", to, pageable);
    add("1 thread, bilinear", kOnCpu + "1 scale-method=bilinear", to, pageable);
    add("backend=cpu", kOnCpu + "0", to, pageable);
    add_opencv_scaling_case(kind, size, to, pageable, cases);
    add("videoconvertscale", "videoconvertscale add-borders=false", to, pageable);
  }
}
