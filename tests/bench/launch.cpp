#include "bench/launch.hpp"

#ifdef HAVE_NPP
#include <nppi_color_conversion.h>
#endif

#include "cuda/kernel.hpp"
#include "cuda/resources.hpp"

using namespace cudagray;

cudaStream_t bench_stream() {
  static cudaStream_t stream = make_stream({0}, cudaStreamNonBlocking).release();
  CHECK(cudaSetDevice(0));
  return stream;
}

ImageSpec spec_of(const char* format, Size size) {
  const Format* row = find_format(format);
  return {row, size.width, size.height,
          row->model == ColorModel::kYuv ? Range::kLimited : Range::kFull};
}

Launch our_kernel(const ImageSpec& input, cudaStream_t stream) {
  const Conversion conversion{input, {&kGray8, input.width, input.height}};
  return [=](InputPlane in, OutputPlane out) {
    launch_kernel(conversion, in, out, out.rows(), stream);
  };
}

#ifdef HAVE_NPP
Launch npp(const ImageSpec& input, cudaStream_t stream) {
  const PlaneShape shape = input.shape();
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
