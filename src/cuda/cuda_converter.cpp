#include "cuda/cuda_converter.hpp"

#include <utility>

#include "cuda/device_scope.hpp"
#include "cuda/error.hpp"
#include "cuda/gray_kernel.hpp"

namespace cudagray {

CudaConverter::CudaConverter(int device_id, FrameShape shape, DeviceImage color, DeviceImage gray)
    : device_id_(device_id),
      shape_(shape),
      color_(std::move(color)),
      gray_(std::move(gray)),
      stream_(make_stream(device_id)) {}

void CudaConverter::convert(InputPlane in, OutputPlane out, const Weights& weights) {
  const DeviceScope scope(device_id_);
  try {
    copy(in, color_.output(), shape_, cudaMemcpyHostToDevice);
    launch_gray_kernel(color_.input(), gray_.output(), shape_, weights, stream_.get());
    copy(gray_.input(), out, shape_.gray(), cudaMemcpyDeviceToHost);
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
