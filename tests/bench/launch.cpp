#include "bench/launch.hpp"

#ifdef HAVE_NPP
#include <nppi_color_conversion.h>
#endif

#include "cuda/gray_kernel.hpp"
#include "cuda/resources.hpp"

using namespace cudagray;

cudaStream_t bench_stream() {
  static cudaStream_t stream = make_stream({0}, cudaStreamNonBlocking).release();
  CHECK(cudaSetDevice(0));
  return stream;
}

Launch our_kernel(FrameShape shape, cudaStream_t stream) {
  const Formula formula = shape.pixel_size <= 2
                              ? Formula(levels_for(Range::kLimited, {8, 0}))
                              : weights_for(Method::kBt601, {shape.pixel_size, 0, 1, 2});
  return
      [=](InputPlane in, OutputPlane out) { launch_gray_kernel(in, out, shape, formula, stream); };
}

#ifdef HAVE_NPP
Launch npp(FrameShape shape, cudaStream_t stream) {
  cudaDeviceProp device{};
  CHECK(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context{};
  context.hStream = stream;
  context.nStreamFlags = cudaStreamNonBlocking;
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;

  const auto convert =
      shape.pixel_size == 3 ? nppiRGBToGray_8u_C3C1R_Ctx : nppiRGBToGray_8u_AC4C1R_Ctx;
  return [=](InputPlane in, OutputPlane out) {
    if (convert(in.data, int(in.stride), out.data, int(out.stride), {shape.width, shape.height},
                context) != NPP_SUCCESS) {
      throw std::runtime_error("NPP failed");
    }
  };
}
#endif
