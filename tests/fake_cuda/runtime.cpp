// Devices, contexts, memory, copies and launches.
#include <cuda.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <vector>

#include "fake_cuda/internal.hpp"

fake_cuda::Machine fake_cuda::machine;
std::mutex fake_cuda::mutex;
thread_local void* fake_cuda::current_context = nullptr;

using fake_cuda::call;
using fake_cuda::Context;
using fake_cuda::current;
using fake_cuda::current_context;
using fake_cuda::enqueue;
using fake_cuda::machine;
using fake_cuda::mutex;

namespace {

struct Block {
  const char* start;
  std::size_t size;
  void* context;
};
using Blocks = std::map<const char*, Block>;

Blocks device_blocks;
Blocks pinned_blocks;
Context primary_contexts[2] = {{0}, {1}};
std::set<void*> contexts = {&primary_contexts[0], &primary_contexts[1]};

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
  blocks[static_cast<char*>(std::memset(*memory, 0xcd, size))] = {static_cast<char*>(*memory), size,
                                                                  current_context};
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

cudaError_t release(Blocks& blocks, void* memory) {
  const std::lock_guard lock(mutex);
  const auto block = blocks.extract(static_cast<char*>(memory));
  if (block.empty()) {
    std::abort();  // Destructors report nothing, so an error code would go unseen.
  }
  fake_cuda::finish_streams(block.mapped().context);
  std::free(memory);
  return cudaSuccess;
}

cudaError_t get_context(void** context) {
  return call("cuCtxGetCurrent", [&] { return *context = current_context, cudaSuccess; });
}

cudaError_t make_current(void* context) { return current_context = context, cudaSuccess; }

// Only a thread that has no context is sure not to be restoring one, which must not fail.
cudaError_t set_context(void* context) {
  return current_context == nullptr && context != nullptr
             ? call("cuCtxSetCurrent", [&] { return make_current(context); })
             : make_current(context);
}

cudaError_t get_attributes(unsigned count, const CUpointer_attribute* asked, void* const* answers,
                           const void* memory) {
  return call("cuPointerGetAttributes", [&] {
    const Block* pinned = block_of(pinned_blocks, memory, 1);
    const Block* block = pinned != nullptr ? pinned : block_of(device_blocks, memory, 1);
    for (unsigned i = 0; block != nullptr && i < count; ++i) {
      const auto answer = [&](auto value) { std::memcpy(answers[i], &value, sizeof value); };
      switch (asked[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
          answer(pinned != nullptr ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
          break;
        case CU_POINTER_ATTRIBUTE_CONTEXT: answer(block->context); break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
          answer(static_cast<Context*>(block->context)->device);
          break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: answer(block->start); break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: answer(block->size); break;
        default: answer(memory);
      }
    }
    return cudaSuccess;
  });
}

}  // namespace

Context* fake_cuda::current() {
  return contexts.contains(current_context) ? static_cast<Context*>(current_context) : nullptr;
}

void* fake_cuda::create_context(int device) {
  const std::lock_guard lock(mutex);
  return *contexts.insert(new Context{device}).first;
}

void fake_cuda::destroy_context(void* context) {
  const std::lock_guard lock(mutex);
  const auto has_block = [&](const auto& entry) { return entry.second.context == context; };
  if (contexts.erase(context) == 0 || has_streams_or_events(context) ||
      std::any_of(device_blocks.begin(), device_blocks.end(), has_block) ||
      std::any_of(pinned_blocks.begin(), pinned_blocks.end(), has_block)) {
    std::abort();
  }
  delete static_cast<Context*>(context);
}

int fake_cuda::live_contexts() { return int(contexts.size() - std::size(primary_contexts)); }
int fake_cuda::live_device_buffers() { return int(device_blocks.size()); }
int fake_cuda::live_pinned_buffers() { return int(pinned_blocks.size()); }

cudaError_t fake_cuda::launch(const cudaLaunchConfig_t& config,
                              const std::vector<const void*>& pointers,
                              std::function<void()> grid) {
  return call("cudaLaunchKernelEx", [&] {
    if (machine.kernel_status != cudaSuccess) {
      return machine.kernel_status;
    }
    for (const void* pointer : pointers) {
      const Block* block = block_of(device_blocks, pointer, 1);
      if (block != nullptr ? block->context != current_context
                           : block_of(pinned_blocks, pointer, 1) == nullptr) {
        return cudaErrorIllegalAddress;
      }
    }
    ++machine.launches;
    const dim3 blocks = config.gridDim;
    const dim3 threads = config.blockDim;
    const bool flat = blocks.y * blocks.z * threads.y * threads.z == 1;
    return flat && blocks.x > 0 && threads.x > 0 && threads.x <= 1024
               ? enqueue(config.stream, std::move(grid), kKernelTime)
               : cudaErrorInvalidConfiguration;
  });
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* cudaGetErrorString(cudaError_t) { return "the fake CUDA runtime says no"; }

const char* cudaGetErrorName(cudaError_t) { return "cudaErrorFake"; }

CUresult cuCtxGetCurrent(CUcontext* context) {
  return CUresult(get_context(reinterpret_cast<void**>(context)));
}

CUresult cuCtxSetCurrent(CUcontext context) { return CUresult(set_context(context)); }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  thread_local CUstreamCaptureMode own = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return std::swap(own, *mode), CUDA_SUCCESS;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* asked, void** answers,
                                CUdeviceptr memory) {
  return CUresult(get_attributes(count, asked, answers, reinterpret_cast<void*>(memory)));
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  // With the version that introduced each, from cudaTypedefs.h.
  static const std::map<std::string, std::pair<unsigned, void*>> kFunctions = {
      {"cuCtxGetCurrent", {4000, reinterpret_cast<void*>(cuCtxGetCurrent)}},
      {"cuCtxSetCurrent", {4000, reinterpret_cast<void*>(cuCtxSetCurrent)}},
      {"cuThreadExchangeStreamCaptureMode",
       {10010, reinterpret_cast<void*>(cuThreadExchangeStreamCaptureMode)}},
      {"cuPointerGetAttributes", {7000, reinterpret_cast<void*>(cuPointerGetAttributes)}}};
  return call(__func__, [&] {
    const auto found = kFunctions.find(name);
    *function = found != kFunctions.end() && version >= found->second.first ? found->second.second
                                                                            : nullptr;
    return int(version) <= machine.driver_version ? cudaSuccess : cudaErrorInvalidValue;
  });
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
    std::snprintf(properties->name, sizeof properties->name, "Fake GPU %d", device);
    properties->major = device == 0 ? 8 : 6;
    properties->minor = device == 0 ? 9 : 1;
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
  return call(__func__, [&] {
    return current() != nullptr ? machine.kernel_status : cudaErrorDeviceUninitialized;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return call(__func__, [&] { return *device = current() ? current()->device : 0, cudaSuccess; });
}

cudaError_t cudaSetDevice(int device) {
  return call(__func__, [&] {
    return device == 0 || device == 1 ? make_current(&primary_contexts[device])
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

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call(__func__, [&] {
    *free = *total = 1UL << 40;
    for (const auto& [start, block] : device_blocks) {
      *free -= block.size;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaFree(void* memory) { return release(device_blocks, memory); }

cudaError_t cudaHostAlloc(void** memory, std::size_t size, unsigned) {
  return call(__func__, [&] {
    ++machine.pinned_allocations;
    return machine.can_pin ? allocate(pinned_blocks, memory, size) : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaFreeHost(void* memory) { return release(pinned_blocks, memory); }

cudaError_t cudaHostRegister(void* memory, std::size_t size, unsigned) {
  const auto* start = static_cast<char*>(memory);
  return call(__func__, [&] {
    pinned_blocks[start] = {start, size, current_context};
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* memory) {
  const std::lock_guard lock(mutex);
  return pinned_blocks.erase(static_cast<char*>(memory)) == 1 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  const std::lock_guard lock(mutex);
  attributes->type = block_of(pinned_blocks, memory, 1) != nullptr ? cudaMemoryTypeHost
                                                                   : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t size, cudaStream_t stream) {
  return call(__func__, [&] { return enqueue(stream, [=] { std::memset(memory, value, size); }); });
}

cudaError_t cudaMemset2DAsync(void* memory, std::size_t pitch, int value, std::size_t width,
                              std::size_t height, cudaStream_t stream) {
  return call(__func__, [&] {
    const std::size_t size = pitch * (height - 1) + width;
    if (pitch < width || (block_of(device_blocks, memory, size) == nullptr &&
                          block_of(pinned_blocks, memory, size) == nullptr)) {
      return cudaErrorInvalidValue;
    }
    return enqueue(stream, [=] {
      for (std::size_t y = 0; y < height; ++y) {
        std::memset(static_cast<char*>(memory) + y * pitch, value, width);
      }
    });
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind direction) {
  const cudaError_t status = cudaMemcpy2DAsync(to, size, from, size, size, 1, direction, nullptr);
  return status == cudaSuccess ? cudaStreamSynchronize(nullptr) : status;
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind direction, cudaStream_t stream) {
  return call(__func__, [&] {
    if (std::min(to_pitch, from_pitch) < width || std::max(to_pitch, from_pitch) > INT_MAX) {
      return cudaErrorInvalidPitchValue;
    }
    const bool to_device = block_of(device_blocks, to, to_pitch * (height - 1) + width) != nullptr;
    const bool from_device =
        block_of(device_blocks, from, from_pitch * (height - 1) + width) != nullptr;
    if (to_device == (direction == cudaMemcpyDeviceToHost) ||
        from_device == (direction == cudaMemcpyHostToDevice)) {
      return cudaErrorInvalidValue;
    }
    const bool pinned = to_device ? block_of(pinned_blocks, from, from_pitch * (height - 1) + width)
                                  : block_of(pinned_blocks, to, to_pitch * (height - 1) + width);
    machine.copies_of_pageable_memory += to_device != from_device && !pinned ? 1 : 0;
    ++machine.copies;
    machine.uploaded_bytes += direction == cudaMemcpyHostToDevice ? width * height : 0;
    const auto copy = [=] {
      for (std::size_t y = 0; y < height; ++y) {
        std::memcpy(static_cast<char*>(to) + y * to_pitch,
                    static_cast<const char*>(from) + y * from_pitch, width);
      }
    };
    return enqueue(stream, copy, to_device ? fake_cuda::kUploadTime : fake_cuda::kDownloadTime);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
