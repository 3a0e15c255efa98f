#include "media/gpu.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include "cuda/call.hpp"
#include "cuda/kernel.hpp"
#include "cuda/transfer_plan.hpp"
#include "cuda/waiter.hpp"

namespace cudagray {
namespace {

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(const Context& context)
      : context_(context), stream_(make_stream(context, cudaStreamNonBlocking)), waiter_(context) {}

  std::shared_ptr<void> allocate(std::size_t size) override {
    return make_device_memory(context_, size);
  }

  void turn(InputPlane in, Turn turn, OutputPlane out) override {
    const ContextScope scope(context_);
    check(launch_turn(in, turn, out, stream_.get()), "cudaLaunchKernelEx");
    wait();
  }

  // FFmpeg's own use of the primary context sets its flags, which fails once PyTorch has started.
  void lend_to(AVHWDeviceContext& device) override {
    auto& cuda = *static_cast<AVCUDADeviceContext*>(device.hwctx);
    cuda.cuda_ctx = static_cast<CUcontext>(context_.handle);
    cuda.stream = stream_.get();
  }

  void wait() override {
    const ContextScope scope(context_);
    waiter_.expect(kGpuLatency);
    waiter_.wait(stream_.get());
  }

 private:
  Context context_;
  Stream stream_;
  Waiter waiter_;
};

}  // namespace

std::unique_ptr<Gpu> Gpu::open(const Context& context) {
  return std::make_unique<CudaGpu>(context);
}

}  // namespace cudagray
