#include "cuda/cuda_converter.hpp"

#include <utility>

#include "cuda/context_scope.hpp"
#include "cuda/error.hpp"
#include "cuda/gray_kernel.hpp"

namespace cudagray {
namespace {

// Others may have queued work on a device frame in the default stream, and a blocking stream runs
// after that. Host frames have no reason to wait for it.
unsigned stream_flags_for(const Route& route) {
  const bool on_host = route.from == Location::kHost && route.to == Location::kHost;
  return on_host ? cudaStreamNonBlocking : cudaStreamDefault;
}

}  // namespace

CudaConverter::CudaConverter(const Route& route, std::optional<DeviceImage> color,
                             std::optional<DeviceImage> gray)
    : route_(route),
      color_(std::move(color)),
      gray_(std::move(gray)),
      stream_(make_stream(route.context, stream_flags_for(route))) {}

void CudaConverter::convert(InputPlane in, OutputPlane out, const Weights& weights) {
  const ContextScope scope(route_.context);
  try {
    if (color_) {
      copy(in, color_->output(), route_.shape, cudaMemcpyHostToDevice);
    }
    launch_gray_kernel(color_ ? color_->input() : in, gray_ ? gray_->output() : out, route_.shape,
                       weights, stream_.get());
    if (gray_) {
      copy(gray_->input(), out, route_.shape.gray(), cudaMemcpyDeviceToHost);
    }
  } catch (...) {
    // The caller is about to unmap both frames. The first failure is the one worth reporting.
    cudaStreamSynchronize(stream_.get());
    throw;
  }
  check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
}

void CudaConverter::copy(InputPlane from, OutputPlane to, FrameShape shape,
                         cudaMemcpyKind direction) {
  check(cudaMemcpy2DAsync(to.data, to.stride, from.data, from.stride, shape.row_bytes(),
                          shape.height, direction, stream_.get()),
        direction == cudaMemcpyHostToDevice ? "cudaMemcpy2DAsync to the device"
                                            : "cudaMemcpy2DAsync from the device");
}

}  // namespace cudagray
