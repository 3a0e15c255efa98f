#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// The limit for a kernel that scales: it reads one contiguous block, and all but never writes.
void launch_reader(const void* in, std::size_t bytes, std::uint8_t* out, cudaStream_t stream);
