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
  int device;
  std::vector<std::function<void()>> pending;
};

using standin::current_context;
using standin::machine;

namespace {

using Blocks = std::map<const char*, std::size_t>;

std::mutex mutex;
Blocks device_blocks;
Blocks pinned_blocks;
std::set<cudaStream_t> streams;
char primary_contexts[2];

int current_device() {
  return current_context == &primary_contexts[0]   ? 0
         : current_context == &primary_contexts[1] ? 1
                                                   : -1;
}

// Runs the body of a runtime call, unless it is that call's turn to fail.
template <typename Body>
cudaError_t call(const char* name, Body body) {
  const std::lock_guard lock(mutex);
  if (machine.fail_countdown > 0 && --machine.fail_countdown == 0) {
    machine.failed_call = name;
    return cudaErrorUnknown;
  }
  return body();
}

bool holds(const Blocks& blocks, const void* start, std::size_t size) {
  const auto* first = static_cast<const char*>(start);
  auto block = blocks.upper_bound(first);
  return block != blocks.begin() && (--block, first + size <= block->first + block->second);
}

// Exact sizes, for ASan's sake, filled with something other than zero.
cudaError_t allocate(Blocks& blocks, void** memory, std::size_t size) {
  if (current_device() < 0) {
    return cudaErrorDeviceUninitialized;
  }
  if (posix_memalign(memory, 256, size) != 0) {
    return cudaErrorMemoryAllocation;
  }
  blocks[static_cast<char*>(std::memset(*memory, 0xcd, size))] = size;
  return cudaSuccess;
}

cudaError_t release(Blocks& blocks, void* memory) {
  const std::lock_guard lock(mutex);
  if (blocks.erase(static_cast<char*>(memory)) == 0) {
    std::abort();  // Destructors report nothing, so an error code would go unseen.
  }
  std::free(memory);
  return cudaSuccess;
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (!streams.contains(stream) || stream->device != current_device()) {
    return cudaErrorInvalidResourceHandle;
  }
  stream->pending.push_back(std::move(work));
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

cudaError_t standin::launch(const cudaLaunchConfig_t& config, std::function<void()> grid) {
  return call("cudaLaunchKernelEx", [&] {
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
    const cudaError_t status = allocate(device_blocks, memory, *pitch * (height - 1) + width);
    if (status == cudaSuccess) {
      ++machine.device_allocations[current_device()];
    }
    return status;
  });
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
  attributes->type =
      holds(pinned_blocks, memory, 1) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call(__func__, [&] {
    if (flags != cudaStreamNonBlocking || current_device() < 0) {
      return cudaErrorInvalidValue;
    }
    streams.insert(*stream = new CUstream_st{current_device(), {}});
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
  const auto pending = std::exchange(stream->pending, {});
  return call(__func__, [&] {
    for (const auto& work : pending) {
      work();
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind direction, cudaStream_t stream) {
  return call(__func__, [&] {
    if (to_pitch < width || from_pitch < width) {
      return cudaErrorInvalidPitchValue;
    }
    const bool to_device = holds(device_blocks, to, to_pitch * (height - 1) + width);
    const bool from_device = holds(device_blocks, from, from_pitch * (height - 1) + width);
    if (to_device != (direction == cudaMemcpyHostToDevice) || to_device == from_device) {
      return cudaErrorInvalidValue;
    }
    return enqueue(stream, [=] {
      for (std::size_t y = 0; y < height; ++y) {
        std::memcpy(static_cast<char*>(to) + y * to_pitch,
                    static_cast<const char*>(from) + y * from_pitch, width);
      }
    });
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
