// The driver calls that GStreamer's CUDA library makes, on top of fake CUDA. The two
// APIs have the same status codes.
#include <cuda.h>

#include <cstdlib>
#include <utility>

#include "fake_cuda/machine.hpp"

using fake_cuda::current_context;

namespace {

thread_local std::vector<void*> pushed_over;

CUresult result(cudaError_t status) { return static_cast<CUresult>(status); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned) { return result(fake_cuda::machine.device_count_status); }

CUresult cuGetErrorName(CUresult, const char** text) { return *text = "STAND_IN", CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult, const char** text) { return *text = "no", CUDA_SUCCESS; }

CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int* count) { return *count = 2, CUDA_SUCCESS; }

CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }

CUresult cuDeviceGetName(char* name, int, CUdevice) { return *name = 0, CUDA_SUCCESS; }

// cuda.h renames this one too, and GStreamer asks for the plain name.
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid* id, CUdevice) { return *id = {}, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) {
  return *value = 0, CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice, CUdevice) { return *can = 0, CUDA_SUCCESS; }

CUresult cuCtxGetLimit(std::size_t*, CUlimit) { return CUDA_ERROR_UNSUPPORTED_LIMIT; }

CUresult cuCtxPushCurrent(CUcontext context) {
  pushed_over.push_back(std::exchange(current_context, context));
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  if (context != nullptr) {
    *context = static_cast<CUcontext>(current_context);
  }
  current_context = pushed_over.at(pushed_over.size() - 1);
  pushed_over.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned, CUdevice device) {
  return cuCtxPushCurrent(*context = static_cast<CUcontext>(fake_cuda::create_context(device)));
}

CUresult cuCtxDestroy(CUcontext context) {
  return fake_cuda::destroy_context(context), CUDA_SUCCESS;
}

CUresult cuMemAllocPitch(CUdeviceptr* memory, std::size_t* pitch, std::size_t width,
                         std::size_t height, unsigned) {
  *pitch = (width / 512 + 1) * 512;
  return result(cudaMalloc(reinterpret_cast<void**>(memory), *pitch * height));
}

CUresult cuMemFree(CUdeviceptr memory) { return result(cudaFree(reinterpret_cast<void*>(memory))); }

CUresult cuMemAllocHost(void** memory, std::size_t size) {
  return result(cudaHostAlloc(memory, size, 0));
}

CUresult cuMemFreeHost(void* memory) { return result(cudaFreeHost(memory)); }

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return result(cudaStreamCreateWithFlags(stream, flags));
}

CUresult cuStreamDestroy(CUstream stream) { return result(cudaStreamDestroy(stream)); }

CUresult cuStreamSynchronize(CUstream stream) { return result(cudaStreamSynchronize(stream)); }

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  const bool from_host = copy->srcMemoryType == CU_MEMORYTYPE_HOST;
  const bool to_host = copy->dstMemoryType == CU_MEMORYTYPE_HOST;
  return result(cudaMemcpy2DAsync(
      to_host ? copy->dstHost : reinterpret_cast<void*>(copy->dstDevice), copy->dstPitch,
      from_host ? copy->srcHost : reinterpret_cast<void*>(copy->srcDevice), copy->srcPitch,
      copy->WidthInBytes, copy->Height,
      from_host ? cudaMemcpyHostToDevice
      : to_host ? cudaMemcpyDeviceToHost
                : cudaMemcpyDeviceToDevice,
      stream));
}

// As on a GPU, this does not wait for a copy within the device.
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) {
  const CUresult status = cuMemcpy2DAsync(copy, nullptr);
  const bool waits = status == CUDA_SUCCESS && copy->srcMemoryType != copy->dstMemoryType;
  return waits ? cuStreamSynchronize(nullptr) : status;
}

// The library loads only if all of these exist, but no test reaches them.
void never_called() { std::abort(); }
#define UNUSED(name) void unused_##name() __asm__(#name) __attribute__((alias("never_called")));
// clang-format off
UNUSED(cuCtxDisablePeerAccess) UNUSED(cuCtxEnablePeerAccess) UNUSED(cuCtxSetLimit)
UNUSED(cuCtxSynchronize) UNUSED(cuEventCreate) UNUSED(cuEventDestroy_v2) UNUSED(cuEventRecord)
UNUSED(cuEventSynchronize) UNUSED(cuGLGetDevices_v2) UNUSED(cuGraphicsGLRegisterBuffer)
UNUSED(cuGraphicsGLRegisterImage) UNUSED(cuGraphicsMapResources)
UNUSED(cuGraphicsResourceGetMappedPointer_v2) UNUSED(cuGraphicsResourceSetMapFlags_v2)
UNUSED(cuGraphicsSubResourceGetMappedArray) UNUSED(cuGraphicsUnmapResources)
UNUSED(cuGraphicsUnregisterResource) UNUSED(cuIpcCloseMemHandle) UNUSED(cuIpcGetEventHandle)
UNUSED(cuIpcGetMemHandle) UNUSED(cuIpcOpenEventHandle) UNUSED(cuIpcOpenMemHandle)
UNUSED(cuLaunchKernel) UNUSED(cuMemAlloc_v2) UNUSED(cuMemcpyDtoD_v2) UNUSED(cuMemcpyDtoDAsync_v2)
UNUSED(cuMemcpyDtoH_v2) UNUSED(cuMemcpyDtoHAsync_v2) UNUSED(cuMemcpyHtoD_v2)
UNUSED(cuMemcpyHtoDAsync_v2) UNUSED(cuMemsetD2D8_v2) UNUSED(cuMemsetD2D8Async)
UNUSED(cuMemsetD2D16_v2) UNUSED(cuMemsetD2D16Async) UNUSED(cuMemsetD2D32_v2)
UNUSED(cuMemsetD2D32Async) UNUSED(cuModuleGetFunction) UNUSED(cuModuleLoadData)
UNUSED(cuModuleUnload) UNUSED(cuTexObjectCreate) UNUSED(cuTexObjectDestroy)
// clang-format on

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// GStreamer 1.22 asks for this name, which cuda.h hides behind a macro.
#undef cuStreamDestroy
extern "C" CUresult cuStreamDestroy(CUstream stream) { return cuStreamDestroy_v2(stream); }
