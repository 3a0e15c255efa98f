#include "bench/launch.hpp"

#ifdef HAVE_NPP
#include <nppi_color_conversion.h>
#include <nppi_geometry_transforms.h>
#endif

#include "cuda/kernel.hpp"
#include "cuda/resources.hpp"
#include "support/device_image.hpp"

using namespace cudagray;

cudaStream_t bench_stream() {
  static cudaStream_t stream = make_stream({0}, cudaStreamNonBlocking).release();
  CHECK(cudaSetDevice(0));
  return stream;
}

ImageSpec spec_of(const char* format, Size size) {
  const PixelFormat* row = find_format(format);
  return {row, size.width, size.height, resolve_range(InputRange::kAuto, std::nullopt, row->model)};
}

Launch our_kernel_for(const Conversion& conversion, cudaStream_t stream) {
  const ImageSpec input = conversion.in;
  return [=](InputPlane in, OutputPlane out) {
    InputImage image{{}, input.format->planes};
    for (int plane = 0; plane < image.count; ++plane) {
      image.planes[plane] = in.part({plane * input.height, (plane + 1) * input.height});
    }
    CHECK(launch_kernel(conversion, image, out, conversion.scaled_rows(), stream));
  };
}

#ifdef HAVE_NPP
static NppStreamContext npp_context(cudaStream_t stream) {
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
  return context;
}

Launch npp(const ImageSpec& input, cudaStream_t stream) {
  const PlaneShape shape = input.shape();
  const NppStreamContext context = npp_context(stream);
  const auto convert =
      shape.pixel_size == 4 ? nppiRGBToGray_8u_AC4C1R_Ctx : nppiRGBToGray_8u_C3C1R_Ctx;
  const auto rgb = input.format->model == ColorModel::kBayer
                       ? std::make_shared<DeviceImage>(PlaneShape{shape.width, shape.height, 3})
                       : nullptr;
  return [=](InputPlane in, OutputPlane out) {
    const NppiSize size{shape.width, shape.height};
    NppStatus status = NPP_SUCCESS;
    if (rgb) {
      status = nppiCFAToRGB_8u_C1C3R_Ctx(
          in.data, int(in.stride), size, {0, 0, size.width, size.height}, rgb->output().data,
          int(rgb->output().stride), NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, context);
      in = rgb->input();
    }
    if (status != NPP_SUCCESS ||
        convert(in.data, int(in.stride), out.data, int(out.stride), size, context) != NPP_SUCCESS) {
      throw std::runtime_error("NPP failed");
    }
  };
}

Launch npp_scaling(const ImageSpec& input, ScaleMethod method, cudaStream_t stream) {
  const auto gray = std::make_shared<DeviceImage>(PlaneShape{input.width, input.height, 1});
  return [=, to_gray = npp(input, stream), context = npp_context(stream)](InputPlane in,
                                                                          OutputPlane out) {
    if (input.format->model == ColorModel::kRgb) {
      to_gray(in, gray->output());
      in = gray->input();
    }
    const NppiSize from{input.width, input.height};
    const NppiSize to{out.shape.width, out.shape.height};
    if (nppiResize_8u_C1R_Ctx(in.data, int(in.stride), from, {0, 0, from.width, from.height},
                              out.data, int(out.stride), to, {0, 0, to.width, to.height},
                              method == ScaleMethod::kArea ? NPPI_INTER_SUPER : NPPI_INTER_LINEAR,
                              context) != NPP_SUCCESS) {
      throw std::runtime_error("NPP failed");
    }
  };
}
#endif
