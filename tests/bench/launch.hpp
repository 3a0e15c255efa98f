// Our kernel and NPP's, behind one signature.
#pragma once

#include <functional>

#include "bench/measure.hpp"
#include "core/formats.hpp"
#include "cuda/call.hpp"

#define CHECK(call) cudagray::check(call, #call)

using Launch = std::function<void(cudagray::InputPlane, cudagray::OutputPlane)>;

// In the range that the format has unless its caps name one.
cudagray::ImageSpec spec_of(const char* format, Size size);

// Also makes the first device current.
cudaStream_t bench_stream();

// An input's planes lie one below the other.
Launch our_kernel_for(const cudagray::Conversion& conversion, cudaStream_t stream);
inline Launch our_kernel(const cudagray::ImageSpec& input, cudaStream_t stream) {
  return our_kernel_for({input, spec_of("GRAY8", {input.width, input.height})}, stream);
}
Launch npp(const cudagray::ImageSpec& input, cudaStream_t stream);
// To grey if the input is RGB, and then NPP's own filter.
Launch npp_scaling(const cudagray::ImageSpec& input, cudagray::ScaleMethod method,
                   cudaStream_t stream);
