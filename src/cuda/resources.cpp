#include "cuda/resources.hpp"

#include "cuda/call.hpp"

namespace cudagray {
namespace {

// The runtime cannot restore a context: cudaSetDevice replaces one that the caller created, and
// starts a new one on GPU 0 where the caller had none. So these two come from the driver.
const auto& context_api() {
  static const struct {
    cudaError_t (*get)(void**) = driver_function<cudaError_t(void**)>("cuCtxGetCurrent", 4000);
    cudaError_t (*set)(void*) = driver_function<cudaError_t(void*)>("cuCtxSetCurrent", 4000);
    // The runtime's would start a context.
    cudaError_t (*exchange_mode)(cudaStreamCaptureMode*) =
        driver_function<cudaError_t(cudaStreamCaptureMode*)>("cuThreadExchangeStreamCaptureMode",
                                                             10010);
  } api;
  return api;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): to open a device has found the functions.
cudaStreamCaptureMode exchange_capture_mode(cudaStreamCaptureMode mode) noexcept {
  context_api().exchange_mode(&mode);
  return mode;
}

ContextScope::ContextScope(const Context& context) {
  if (context.handle != nullptr) {
    check(context_api().set(context.handle), "cuCtxSetCurrent");
  } else if (const cudaError_t status = cudaSetDevice(context.device_id); status != cudaSuccess) {
    context_api().set(previous_);
    check(status, "cudaSetDevice");
  }
  previous_mode_ = exchange_capture_mode(cudaStreamCaptureModeRelaxed);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has found the functions.
ContextScope::~ContextScope() {
  exchange_capture_mode(previous_mode_);
  context_api().set(previous_);
}

void* ContextScope::current() {
  void* handle = nullptr;
  check(context_api().get(&handle), "cuCtxGetCurrent");
  return handle;
}

// A buffer can be freed long after its element, when there is no bus left to report on.
void Release::operator()(void* resource) const noexcept {
  try {
    const ContextScope scope(context);
    function(resource);
  } catch (const std::exception&) {
    function(resource);  // A handle names its own context, so this can still succeed.
  }
}

Stream make_stream(const Context& context, unsigned flags) {
  const ContextScope scope(context);
  cudaStream_t stream = nullptr;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(nullptr, &highest), "cudaDeviceGetStreamPriorityRange");
  check(cudaStreamCreateWithPriority(&stream, flags, highest), "cudaStreamCreateWithPriority");
  const auto destroy = [](void* handle) {
    return cudaStreamDestroy(static_cast<cudaStream_t>(handle));
  };
  return {stream, Release{context, destroy}};
}

Event make_event(const Context& context, unsigned flags) {
  const ContextScope scope(context);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "cudaEventCreateWithFlags");
  const auto destroy = [](void* handle) {
    return cudaEventDestroy(static_cast<cudaEvent_t>(handle));
  };
  return {event, Release{context, destroy}};
}

std::shared_ptr<void> allocate_pinned(const Context& context, std::size_t size) {
  const ContextScope scope(context);
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, size, cudaHostAllocPortable),
        "cudaHostAlloc of " + std::to_string(size) + " bytes");
  return {memory, Release{context, cudaFreeHost}};
}

DeviceMemory make_device_memory(const Context& context, std::size_t size) {
  const ContextScope scope(context);
  void* memory = nullptr;
  check(cudaMalloc(&memory, size), "cudaMalloc of " + std::to_string(size) + " bytes");
  return {memory, Release{context, cudaFree}};
}

// On a stream of its own: the default one would wait for every other frame in the context.
void zero_device_memory(const Context& context, void* memory, std::size_t size) {
  const ContextScope scope(context);
  const Stream stream = make_stream(context, cudaStreamNonBlocking);
  check(cudaMemsetAsync(memory, 0, size, stream.get()), "cudaMemsetAsync");
  check(cudaStreamSynchronize(stream.get()), "cudaStreamSynchronize");
}

void record(const Event& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "cudaEventRecord");
}

}  // namespace cudagray
