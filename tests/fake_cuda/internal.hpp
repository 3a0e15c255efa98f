// What the files of fake CUDA share. All of it is guarded by `mutex`.
#pragma once

#include <algorithm>
#include <deque>
#include <mutex>

#include "fake_cuda/machine.hpp"

struct CUstream_st {
  void* context;
  bool blocking;
  // NOLINTNEXTLINE(readability-redundant-member-init): GCC warns of a missing initializer without.
  std::deque<std::function<void()>> pending = {};
  std::size_t queued = 0;  // Ever, so that it marks a place in the stream.
  std::chrono::nanoseconds clock = {};
};

namespace fake_cuda {

struct Context {
  int device;
  CUstream_st default_stream{this, false};
};

extern std::mutex mutex;

// Null if the thread has no context, or one that was destroyed.
Context* current();

// Runs the body of a runtime call, unless it is that call's turn to fail.
template <typename Body>
cudaError_t call(const char* name, Body body) {
  const std::lock_guard lock(mutex);
  const bool fails = machine.fail_countdown == 1;
  machine.fail_countdown =
      std::max(machine.fail_countdown - 1, fails && machine.keeps_failing ? 1 : 0);
  if (fails) {
    machine.failed_call = name;
    return cudaErrorUnknown;
  }
  return body();
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work,
                    std::chrono::nanoseconds duration = {});
void finish_streams(void* context);
bool has_streams_or_events(void* context);

}  // namespace fake_cuda
