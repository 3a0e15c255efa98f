#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "standin/standin.hpp"

struct CUstream_st {
  void* context;
  bool blocking;
  std::vector<std::function<void()>> pending;
};

standin::Machine standin::machine;
thread_local void* standin::current_context = nullptr;

using standin::current_context;
using standin::machine;

namespace {

struct Block {
  std::size_t size;
  void* context;
};
using Blocks = std::map<const char*, Block>;

struct Context {
  int device;
  CUstream_st default_stream{this, false, {}};
};

std::mutex mutex;
Blocks device_blocks;
Blocks pinned_blocks;
std::set<cudaStream_t> streams;
Context primary_contexts[2] = {{0}, {1}};
std::set<void*> contexts = {&primary_contexts[0], &primary_contexts[1]};

// Null if the thread has no context, or one that was destroyed.
Context* current() {
  return contexts.contains(current_context) ? static_cast<Context*>(current_context) : nullptr;
}

// Runs the body of a runtime call, unless it is that call's turn to fail.
template <typename Body>
cudaError_t call(const char* name, Body body) {
  const std::lock_guard lock(mutex);
  const bool fails = machine.fail_countdown == 1;
  machine.fail_countdown = std::max(machine.fail_countdown - 1, 0);
  if (fails) {
    machine.failed_call = name;
    return cudaErrorUnknown;
  }
  return body();
}

const Block* block_of(const Blocks& blocks, const void* start, std::size_t size) {
  const auto* first = static_cast<const char*>(start);
  const auto next = blocks.upper_bound(first);
  if (next == blocks.begin()) {
    return nullptr;
  }
  const auto& [base, block] = *std::prev(next);
  return first + size <= base + block.size ? &block : nullptr;
}

// Exact sizes, for ASan's sake, filled with something other than zero.
cudaError_t allocate(Blocks& blocks, void** memory, std::size_t size) {
  if (current() == nullptr) {
    return cudaErrorDeviceUninitialized;
  }
  if (posix_memalign(memory, 256, size) != 0) {
    return cudaErrorMemoryAllocation;
  }
  blocks[static_cast<char*>(std::memset(*memory, 0xcd, size))] = {size, current_context};
  return cudaSuccess;
}

cudaError_t allocate_on_device(void** memory, std::size_t size) {
  const cudaError_t status =
      machine.device_is_full ? cudaErrorMemoryAllocation : allocate(device_blocks, memory, size);
  if (status == cudaSuccess) {
    ++machine.device_allocations[current()->device];
  }
  return status;
}

void run(const std::vector<std::function<void()>>& operations) {
  for (const auto& operation : operations) {
    operation();
  }
}

void finish_default_stream(void* context) {
  run(std::exchange(static_cast<Context*>(context)->default_stream.pending, {}));
}

cudaError_t release(Blocks& blocks, void* memory) {
  const std::lock_guard lock(mutex);
  const auto block = blocks.extract(static_cast<char*>(memory));
  if (block.empty()) {
    std::abort();  // Destructors report nothing, so an error code would go unseen.
  }
  finish_default_stream(block.mapped().context);
  std::free(memory);
  return cudaSuccess;
}

// Null unless `stream` is one of the current context's.
cudaStream_t resolve(cudaStream_t stream) {
  if (stream == nullptr) {
    return current() != nullptr ? &current()->default_stream : nullptr;
  }
  return streams.contains(stream) && stream->context == current_context ? stream : nullptr;
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (resolve(stream) == nullptr) {
    return cudaErrorInvalidResourceHandle;
  }
  machine.default_stream_operations += stream == nullptr ? 1 : 0;
  resolve(stream)->pending.push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t get_context(void** context) {
  return call("cuCtxGetCurrent", [&] { return *context = current_context, cudaSuccess; });
}

cudaError_t set_context(void* context) { return current_context = context, cudaSuccess; }

cudaError_t find_driver_function(const std::string& name, void** function) {
  return call("cudaGetDriverEntryPoint", [&] {
    *function = name == "cuCtxGetCurrent"   ? reinterpret_cast<void*>(get_context)
                : name == "cuCtxSetCurrent" ? reinterpret_cast<void*>(set_context)
                                            : nullptr;
    return cudaSuccess;
  });
}

}  // namespace

void* standin::create_context(int device) {
  const std::lock_guard lock(mutex);
  return *contexts.insert(new Context{device}).first;
}

void standin::destroy_context(void* context) {
  const std::lock_guard lock(mutex);
  const auto has_block = [&](const auto& entry) { return entry.second.context == context; };
  const auto has_stream = [&](cudaStream_t stream) { return stream->context == context; };
  if (contexts.erase(context) == 0 || std::any_of(streams.begin(), streams.end(), has_stream) ||
      std::any_of(device_blocks.begin(), device_blocks.end(), has_block) ||
      std::any_of(pinned_blocks.begin(), pinned_blocks.end(), has_block)) {
    std::abort();
  }
  delete static_cast<Context*>(context);
}

int standin::live_contexts() { return int(contexts.size() - std::size(primary_contexts)); }
int standin::live_device_buffers() { return int(device_blocks.size()); }
int standin::live_pinned_buffers() { return int(pinned_blocks.size()); }
int standin::live_streams() { return int(streams.size()); }

int standin::pending_operations() {
  std::size_t count = 0;
  for (cudaStream_t stream : streams) {
    count += stream->pending.size();
  }
  return int(count);
}

cudaError_t standin::launch(const cudaLaunchConfig_t& config,
                            const std::vector<const void*>& pointers, std::function<void()> grid) {
  return call("cudaLaunchKernelEx", [&] {
    for (const void* pointer : pointers) {
      const Block* block = block_of(device_blocks, pointer, 1);
      if (block == nullptr || block->context != current_context) {
        return cudaErrorIllegalAddress;
      }
    }
    const dim3 blocks = config.gridDim;
    const dim3 threads = config.blockDim;
    const bool flat = blocks.y * blocks.z * threads.y * threads.z == 1;
    return flat && blocks.x > 0 && threads.x > 0 && threads.x <= 1024
               ? enqueue(config.stream, std::move(grid))
               : cudaErrorInvalidConfiguration;
  });
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* cudaGetErrorString(cudaError_t) { return "the stand-in CUDA runtime says no"; }

const char* cudaGetErrorName(cudaError_t) { return "cudaErrorStandIn"; }

#if CUDART_VERSION >= 13000
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  return find_driver_function(name, function);
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long,
                                    cudaDriverEntryPointQueryResult*) {
  return find_driver_function(name, function);
}
#endif

cudaError_t cudaDriverGetVersion(int* version) {
  return call(__func__, [&] { return *version = machine.driver_version, cudaSuccess; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return call(__func__, [&] { return *count = 2, machine.device_count_status; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call("cudaGetDeviceProperties", [&] {
    std::snprintf(properties->name, sizeof properties->name, "Stand-in %d", device);
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return call(__func__, [&] {
    return device == 0 || device == 1 ? set_context(&primary_contexts[device])
                                      : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaMallocPitch(void** memory, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  return call(__func__, [&] {
    *pitch = (width / 512 + 1) * 512;
    return allocate_on_device(memory, *pitch * (height - 1) + width);
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t size) {
  return call(__func__, [&] { return allocate_on_device(memory, size); });
}

cudaError_t cudaFree(void* memory) { return release(device_blocks, memory); }

cudaError_t cudaHostAlloc(void** memory, std::size_t size, unsigned) {
  return call(__func__, [&] {
    return machine.can_pin ? allocate(pinned_blocks, memory, size) : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaFreeHost(void* memory) { return release(pinned_blocks, memory); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  const std::lock_guard lock(mutex);
  attributes->type = block_of(pinned_blocks, memory, 1) != nullptr ? cudaMemoryTypeHost
                                                                   : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call(__func__, [&] {
    if (current() == nullptr) {
      return cudaErrorDeviceUninitialized;
    }
    streams.insert(*stream = new CUstream_st{current_context, flags != cudaStreamNonBlocking, {}});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  if (streams.erase(stream) == 0 || !stream->pending.empty()) {
    std::abort();
  }
  delete stream;
  return cudaSuccess;
}

// A sync that fails has lost its work, as after a real fault.
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  std::unique_lock lock(mutex);
  stream = resolve(stream);
  if (stream == nullptr) {
    return cudaErrorInvalidResourceHandle;
  }
  const auto pending = std::exchange(stream->pending, {});
  lock.unlock();
  return call(__func__, [&] {
    if (stream->blocking) {
      finish_default_stream(stream->context);
    }
    return run(pending), cudaSuccess;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call(__func__, [&] { return enqueue(stream, [=] { function(data); }); });
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t size, cudaStream_t stream) {
  return call(__func__, [&] { return enqueue(stream, [=] { std::memset(memory, value, size); }); });
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind direction) {
  const cudaError_t status = cudaMemcpy2DAsync(to, size, from, size, size, 1, direction, nullptr);
  return status == cudaSuccess ? cudaStreamSynchronize(nullptr) : status;
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind direction, cudaStream_t stream) {
  return call(__func__, [&] {
    if (to_pitch < width || from_pitch < width) {
      return cudaErrorInvalidPitchValue;
    }
    const bool to_device = block_of(device_blocks, to, to_pitch * (height - 1) + width) != nullptr;
    const bool from_device =
        block_of(device_blocks, from, from_pitch * (height - 1) + width) != nullptr;
    if (to_device == (direction == cudaMemcpyDeviceToHost) ||
        from_device == (direction == cudaMemcpyHostToDevice)) {
      return cudaErrorInvalidValue;
    }
    ++machine.copies;
    return enqueue(stream, [=] {
      for (std::size_t y = 0; y < height; ++y) {
        std::memcpy(static_cast<char*>(to) + y * to_pitch,
                    static_cast<const char*>(from) + y * from_pitch, width);
      }
    });
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
