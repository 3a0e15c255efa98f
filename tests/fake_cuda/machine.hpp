// A CUDA runtime and driver for machines without a GPU, with two devices. It is stricter than the
// real one: work happens only when something waits for it, pitches are always padded, and a kernel
// reaches no other context's device memory. It says nothing about generated code, races or speed.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace fake_cuda {

// What each operation takes by the clock that events read.
inline constexpr std::chrono::nanoseconds kUploadTime(100);
inline constexpr std::chrono::nanoseconds kKernelTime(10);
inline constexpr std::chrono::nanoseconds kDownloadTime(1);

inline constexpr int kHighestPriority = -5;

// What a test may set and read while no other thread is in the runtime.
struct Machine {
  cudaError_t device_count_status = cudaSuccess;
  int driver_version = CUDART_VERSION;
  cudaError_t kernel_status = cudaSuccess;  // Of loading a kernel, and so of every launch.
  bool can_pin = true;
  bool device_is_full = false;
  bool is_busy = false;  // With others' work, so that no amount of polling sees ours end.

  // Fails the call that many calls from now. Calls that release something never fail.
  int fail_countdown = 0;
  bool keeps_failing = false;  // And every call after it, as after a fault that ends a context.
  std::string failed_call;     // The latest.

  int device_allocations[2] = {};
  int pinned_allocations = 0;
  int events_created = 0;
  int copies = 0;
  int copies_of_pageable_memory = 0;
  std::size_t uploaded_bytes = 0;
  int launches = 0;
  int sleeps = 0;
  int spinning_syncs = 0;  // Those that had work to wait for.
  std::set<int> stream_priorities;
  int timed_records = 0;
  int default_stream_operations = 0;
};

extern Machine machine;
extern thread_local void* current_context;

void* create_context(int device);
// Aborts if the context still has memory, streams or events.
void destroy_context(void* context);

int live_contexts();
int live_device_buffers();
int live_pinned_buffers();
int live_streams();
int live_events();
int pending_operations();

cudaError_t launch(const cudaLaunchConfig_t& config, const std::vector<const void*>& pointers,
                   std::function<void()> grid);

}  // namespace fake_cuda
