// Streams and events. A wait runs only the work that it depends on, so a missing one shows.
#include <cuda.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "fake_cuda/internal.hpp"

struct CUevent_st {
  void* context;
  unsigned flags;
  cudaStream_t stream = nullptr;
  std::size_t place = 0;
  std::chrono::nanoseconds time = {};
};

using fake_cuda::call;
using fake_cuda::current;
using fake_cuda::current_context;
using fake_cuda::enqueue;
using fake_cuda::machine;

namespace {

std::set<cudaStream_t> streams;
std::set<cudaEvent_t> events;

// Null unless `stream` is one of the current context's.
cudaStream_t resolve(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) {
    return current() != nullptr ? &current()->default_stream : nullptr;
  }
  return streams.contains(stream) && stream->context == current_context ? stream : nullptr;
}

std::size_t place_of(cudaStream_t stream) { return stream->queued - stream->pending.size(); }

bool has_reached(cudaStream_t stream, std::size_t place) {
  return stream == nullptr || place_of(stream) >= place;
}

void run_to(cudaStream_t stream, std::size_t place) {
  while (!has_reached(stream, place)) {
    const std::function<void()> work = std::move(stream->pending.front());
    stream->pending.pop_front();
    work();
  }
}

cudaError_t append(cudaStream_t stream, std::function<void()> work,
                   std::chrono::nanoseconds duration = {}) {
  cudaStream_t queue = resolve(stream);
  if (queue == nullptr) {
    return cudaErrorInvalidResourceHandle;
  }
  machine.default_stream_operations += stream == nullptr ? 1 : 0;
  ++queue->queued;
  queue->pending.emplace_back([=, work = std::move(work)] { work(), queue->clock += duration; });
  return cudaSuccess;
}

}  // namespace

// As on a GPU, a blocking stream's work waits for the default stream, and its events alone do not.
cudaError_t fake_cuda::enqueue(cudaStream_t stream, std::function<void()> work,
                               std::chrono::nanoseconds duration) {
  cudaStream_t queue = resolve(stream);
  if (queue != nullptr && queue->blocking) {
    work = [first = resolve(nullptr), place = resolve(nullptr)->queued, then = std::move(work)] {
      run_to(first, place);
      then();
    };
  }
  return append(stream, std::move(work), duration);
}

void fake_cuda::finish_streams(void* context) {
  cudaStream_t first = &static_cast<Context*>(context)->default_stream;
  run_to(first, first->queued);
  for (cudaStream_t stream : streams) {
    run_to(stream, stream->context == context ? stream->queued : 0);
  }
}

bool fake_cuda::has_streams_or_events(void* context) {
  const auto is_there = [&](const auto* resource) { return resource->context == context; };
  return std::any_of(streams.begin(), streams.end(), is_there) ||
         std::any_of(events.begin(), events.end(), is_there);
}

int fake_cuda::live_streams() { return int(streams.size()); }
int fake_cuda::live_events() { return int(events.size()); }

int fake_cuda::pending_operations() {
  std::size_t count = 0;
  for (cudaStream_t stream : streams) {
    count += stream->pending.size();
  }
  return int(count);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaDeviceGetStreamPriorityRange(int* /*least*/, int* greatest) {
  return call(__func__, [&] { return *greatest = fake_cuda::kHighestPriority, cudaSuccess; });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call(__func__, [&] {
    if (current() == nullptr) {
      return cudaErrorDeviceUninitialized;
    }
    machine.stream_priorities.insert(priority);
    streams.insert(*stream = new CUstream_st{current_context, flags != cudaStreamNonBlocking});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::lock_guard lock(fake_cuda::mutex);
  if (streams.erase(stream) == 0 || !stream->pending.empty()) {
    std::abort();
  }
  delete stream;
  return cudaSuccess;
}

// A sync that fails has lost its work, as after a real fault.
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  std::unique_lock lock(fake_cuda::mutex);
  stream = resolve(stream);
  if (stream == nullptr) {
    return cudaErrorInvalidResourceHandle;
  }
  lock.unlock();
  const cudaError_t status = call(__func__, [&] {
    machine.spinning_syncs += stream->pending.empty() ? 0 : 1;
    return run_to(stream, stream->queued), cudaSuccess;
  });
  if (status != cudaSuccess) {
    lock.lock();
    stream->pending.clear();
  }
  return status;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call(__func__, [&] {
    stream = resolve(stream);
    if (stream == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (!machine.is_busy) {
      run_to(stream, stream->queued);
    }
    return stream->pending.empty() ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call(__func__, [&] {
    *status = cudaStreamCaptureStatusNone;
    return resolve(stream) != nullptr ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return call(__func__,
              [&] { return append(stream, [mark = *event] { run_to(mark.stream, mark.place); }); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call(__func__, [&] { return enqueue(stream, [=] { function(data); }); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call(__func__, [&] {
    if (current() == nullptr) {
      return cudaErrorDeviceUninitialized;
    }
    ++machine.events_created;
    return events.insert(*event = new CUevent_st{current_context, flags}), cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const std::lock_guard lock(fake_cuda::mutex);
  if (events.erase(event) == 0) {
    std::abort();
  }
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(__func__, [&] {
    if (event->context != current_context || resolve(stream) == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    machine.timed_records += (event->flags & cudaEventDisableTiming) == 0 ? 1 : 0;
    event->stream = resolve(stream);
    event->place = event->stream->queued + 1;
    return append(stream, [event, queue = event->stream] { event->time = queue->clock; });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, [&] {
    ++((event->flags & cudaEventBlockingSync) != 0 ? machine.sleeps : machine.spinning_syncs);
    return run_to(event->stream, event->place), cudaSuccess;
  });
}

// Each query gets one operation further.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call(__func__, [&] {
    if (!machine.is_busy && !has_reached(event->stream, event->place)) {
      run_to(event->stream, place_of(event->stream) + 1);
    }
    return has_reached(event->stream, event->place) ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t begin, cudaEvent_t end) {
  return call("cudaEventElapsedTime", [&] {
    if (begin->stream == nullptr || begin->stream != end->stream ||
        ((begin->flags | end->flags) & cudaEventDisableTiming) != 0) {
      return cudaErrorInvalidResourceHandle;
    }
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - begin->time).count();
    return has_reached(end->stream, end->place) ? cudaSuccess : cudaErrorNotReady;
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
