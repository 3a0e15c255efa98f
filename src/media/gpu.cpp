#include "media/gpu.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include <array>

#include "cuda/call.hpp"
#include "cuda/green_context.hpp"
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

  void gather(const Gather& frames) override {
    const ContextScope scope(context_);
    check(launch_gather(frames, stream_.get()), "cudaLaunchKernelEx");
    waiter_.expect(kGpuLatency);
    waiter_.wait(stream_.get());
  }

 private:
  Context context_;
  Stream stream_;
  Waiter waiter_;
};

class CudaNvdecContext final : public NvdecContext {
 public:
  explicit CudaNvdecContext(const Context& primary)
      : context_(make_green_context(primary).value_or(primary)),
        stream_(make_stream(context_, cudaStreamNonBlocking)),
        waiter_(context_) {}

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

// CUVIDDECODECAPS, whose header is not in the toolkit.
struct DecodeCaps {
  int codec = 4;          // H.264.
  int chroma_format = 1;  // 4:2:0.
  unsigned other_questions[4] = {};
  std::uint8_t is_supported = 0;
  std::uint8_t engines = 0;
  std::uint8_t other_answers[62] = {};
};

int count_engines(const Context& context) {
  const ContextScope scope(context);
  void* const library = dlopen("libnvcuvid.so.1", RTLD_LAZY);
  void* const ask = library != nullptr ? dlsym(library, "cuvidGetDecoderCaps") : nullptr;
  DecodeCaps caps;
  return ask != nullptr && reinterpret_cast<int (*)(DecodeCaps*)>(ask)(&caps) == 0 ? caps.engines
                                                                                   : 0;
}

}  // namespace

std::unique_ptr<Gpu> Gpu::open(const Context& context) {
  return std::make_unique<CudaGpu>(context);
}

std::unique_ptr<NvdecContext> NvdecContext::open(const Context& primary) {
  return std::make_unique<CudaNvdecContext>(primary);
}

BesideCaptures::BesideCaptures(bool uses_cuda)
    : mode_(uses_cuda ? std::optional(exchange_capture_mode(cudaStreamCaptureModeRelaxed))
                      : std::nullopt) {}

BesideCaptures::~BesideCaptures() {
  if (mode_) {
    exchange_capture_mode(cudaStreamCaptureMode(*mode_));
  }
}

// The question takes 10 ms.
int nvdec_engines(const Context& context) {
  static std::array<std::atomic<int>, 64> known;
  std::atomic<int>& engines = known[context.device_id % known.size()];
  return engines > 0 ? engines.load() : engines = std::max(count_engines(context), 1);
}

std::size_t free_memory(const Context& context) {
  const ContextScope scope(context);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

}  // namespace cudagray
