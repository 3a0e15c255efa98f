#include "cuda/transfer.hpp"

#include "cuda/call.hpp"
#include "pixel/write.hpp"

namespace cudagray {

// Others may have queued work on a device frame in the default stream, and a blocking stream runs
// after that. Host frames have no reason to wait for it.
Stream make_stream_for(const Conversion& conversion, const Context& context, const Policy& policy) {
  const bool on_host = conversion.in.on_host() && conversion.out.on_host();
  return make_stream(context, policy.waits_for_default_stream && !on_host ? cudaStreamDefault
                                                                          : cudaStreamNonBlocking);
}

void queue_copy(InputPlane from, OutputPlane to, cudaMemcpyKind direction, cudaStream_t stream) {
  from = from.in_memory_order();
  to = to.in_memory_order();
  check(cudaMemcpy2DAsync(to.data, to.stride, from.data, from.stride, from.shape.row_bytes(),
                          from.shape.height, direction, stream),
        direction == cudaMemcpyHostToDevice ? "cudaMemcpy2DAsync to the device"
                                            : "cudaMemcpy2DAsync from the device");
}

void queue_neutral_chroma(const OutputImage& out, const Stream& stream) {
  for (OutputPlane plane : out.chroma()) {
    plane = plane.in_memory_order();
    check(cudaMemset2DAsync(plane.data, plane.stride, kNeutralChroma, plane.shape.row_bytes(),
                            plane.shape.height, stream.get()),
          "cudaMemset2DAsync");
  }
}

}  // namespace cudagray
