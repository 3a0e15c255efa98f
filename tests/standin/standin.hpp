// A CUDA runtime for machines without a GPU, with two devices. It is stricter than the real one:
// copies and launches happen only at a sync, pitches are always padded, and the default stream is
// refused. It says nothing about generated code, races or speed.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>

namespace standin {

// What a test may set and read while no other thread is in the runtime.
struct Machine {
  cudaError_t device_count_status = cudaSuccess;
  int driver_version = CUDART_VERSION;
  bool can_pin = true;

  // Fails the call that many calls from now. Calls that release something never fail.
  int fail_countdown = 0;
  std::string failed_call;

  int device_allocations[2] = {};
};

inline Machine machine;
inline thread_local void* current_context = nullptr;

int live_device_buffers();
int live_pinned_buffers();
int live_streams();
int pending_operations();

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> grid);

}  // namespace standin
