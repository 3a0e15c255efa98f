// Our kernel and NPP's, behind one signature.
#pragma once

#include <functional>

#include "core/image.hpp"
#include "cuda/error.hpp"

#define CHECK(call) cudagray::check(call, #call)

using Launch = std::function<void(cudagray::InputPlane, cudagray::OutputPlane)>;

// Also makes the first device current.
cudaStream_t bench_stream();

Launch our_kernel(cudagray::FrameShape shape, cudaStream_t stream);
Launch npp(cudagray::FrameShape shape, cudaStream_t stream);
