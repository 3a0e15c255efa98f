// `backend=fastest` with a GPU: two converters, and for each frame the one that suits its memory.
#include "cpu/converter.hpp"
#include "cuda/pointers.hpp"
#include "cuda/resources.hpp"
#include "cuda/uploading_converter.hpp"

namespace cudagray {
namespace {

class FastestConverter final : public FrameConverter {
 public:
  FastestConverter(const Conversion& conversion, const Context& context, const Policy& policy,
                   std::atomic<std::uint64_t>& allocations)
      : context_(context),
        gpu_(make_cuda_converter(conversion, context, policy, allocations)),
        cpu_(conversion.out.on_host() ? std::make_unique<CpuConverter>(conversion, policy)
                                      : make_uploading_converter(conversion, context, policy)) {}

  Route convert(const Conversion& conversion, const InputImage& in, const OutputImage& out,
                int pad_to, FrameTimes* times) override {
    const std::optional<Route> known = route_for(conversion, in, out);
    const Clock::time_point start = known ? Clock::time_point() : Clock::now();
    FrameConverter& chosen = known.value_or(trial_.next()) == Route::kGpu ? *gpu_ : *cpu_;
    const Route route = chosen.convert(conversion, in, out, pad_to, times);
    if (!known) {
      trial_.record(Clock::now() - start);
    }
    return route;
  }

  void wait_for(void* stream) override { gpu_->wait_for(stream); }

  void keep_helpers() override { cpu_->keep_helpers(); }

  [[nodiscard]] std::string pinning_failure() const override {
    return (gpu_->pinning_failure().empty() ? cpu_ : gpu_)->pinning_failure();
  }

 private:
  // The driver is slow to answer when many streams ask, so it is asked only what matters.
  [[nodiscard]] std::optional<Route> route_for(const Conversion& conversion, const InputImage& in,
                                               const OutputImage& out) const {
    const Memory from = memory_of(in);
    const bool asks = from == Memory::kPinned && conversion.out.on_host();
    const Memory to = conversion.out.on_host() ? Memory::kPageable : Memory::kDevice;
    return fastest_route(from, asks ? memory_of({{out.planes[0]}}) : to);
  }

  [[nodiscard]] Memory memory_of(const InputImage& in) const try {
    const ContextScope scope(context_);
    return std::ranges::all_of(in, is_pinned) ? Memory::kPinned : Memory::kPageable;
  } catch (const std::runtime_error&) {
    return Memory::kPageable;  // The CPU can read either kind, whatever has become of the GPU.
  }

  Context context_;
  std::unique_ptr<FrameConverter> gpu_;
  std::unique_ptr<FrameConverter> cpu_;
  RouteTrial trial_;
};

}  // namespace

std::unique_ptr<FrameConverter> make_fastest_converter(const Conversion& conversion,
                                                       const Context& context, const Policy& policy,
                                                       std::atomic<std::uint64_t>& allocations) {
  return std::make_unique<FastestConverter>(conversion, context, policy, allocations);
}

}  // namespace cudagray
