// `backend=fastest` with a GPU: two converters, and for each frame the one that suits its memory.
#include "cuda/staging.hpp"
#include "cuda/uploading_converter.hpp"

namespace cudagray {
namespace {

class FastestConverter final : public Converter {
 public:
  FastestConverter(const Conversion& conversion, const Backend& backend,
                   std::atomic<std::uint64_t>& allocations)
      : context_(backend.context),
        gpu_(make_cuda_converter(conversion, backend, allocations)),
        cpu_(fastest_route(Memory::kPageable, conversion.out.location) == Route::kCpu
                 ? make_cpu_converter(conversion, backend)
                 : make_uploading_converter(conversion, backend)) {}

  Route convert(const Conversion& conversion, const InputImage& in, const OutputImage& out,
                int pad_to, FrameTimes* times) override {
    const bool on_gpu = fastest_route(memory_of(in), conversion.out.location) == Route::kGpu;
    return (on_gpu ? gpu_ : cpu_)->convert(conversion, in, out, pad_to, times);
  }

  void wait_for(void* stream) override { gpu_->wait_for(stream); }

  [[nodiscard]] std::string pinning_failure() const override {
    return (gpu_->pinning_failure().empty() ? cpu_ : gpu_)->pinning_failure();
  }

 private:
  [[nodiscard]] Memory memory_of(const InputImage& in) const try {
    const ContextScope scope(context_);
    return std::ranges::all_of(in, is_pinned) ? Memory::kPinned : Memory::kPageable;
  } catch (const std::runtime_error&) {
    return Memory::kPageable;  // The CPU can read either kind, whatever has become of the GPU.
  }

  Context context_;
  std::unique_ptr<Converter> gpu_;
  std::unique_ptr<Converter> cpu_;
};

}  // namespace

std::unique_ptr<Converter> make_fastest_converter(const Conversion& conversion,
                                                  const Backend& backend,
                                                  std::atomic<std::uint64_t>& allocations) {
  return std::make_unique<FastestConverter>(conversion, backend, allocations);
}

}  // namespace cudagray
