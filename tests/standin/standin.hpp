// A CUDA runtime and driver for machines without a GPU, with two devices. It is stricter than the
// real one: copies and launches happen only at a sync, pitches are always padded, and a kernel
// reaches only its own context's memory. It says nothing about generated code, races or speed.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>
#include <vector>

namespace standin {

// What a test may set and read while no other thread is in the runtime.
struct Machine {
  cudaError_t device_count_status = cudaSuccess;
  int driver_version = CUDART_VERSION;
  bool can_pin = true;
  bool device_is_full = false;

  // Fails the call that many calls from now. Calls that release something never fail.
  int fail_countdown = 0;
  std::string failed_call;

  int device_allocations[2] = {};
  int copies = 0;
  int default_stream_operations = 0;
};

extern Machine machine;
extern thread_local void* current_context;

void* create_context(int device);
// Aborts if the context still has memory or streams.
void destroy_context(void* context);

int live_contexts();
int live_device_buffers();
int live_pinned_buffers();
int live_streams();
int pending_operations();

cudaError_t launch(const cudaLaunchConfig_t& config, const std::vector<const void*>& pointers,
                   std::function<void()> grid);

}  // namespace standin
