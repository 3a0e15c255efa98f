// Takes this folder's place in a build without nvcc.
#include "core/boxes.hpp"
#include "core/frame_converter.hpp"

namespace cudagray {

[[noreturn]] static void fail() {
  throw NoGpuError(NoGpuError::kAbsent, "cudagray was built without CUDA");
}

Device open_gpu(const Context&) { fail(); }
Context current_context() { fail(); }
std::optional<Allocation> allocation_at(const void*) { fail(); }
bool is_capturing(const Context&, void*) { fail(); }
std::shared_ptr<void> allocate_pinned(const Context&, std::size_t) { fail(); }
std::unique_ptr<FrameConverter> make_cuda_converter(const Conversion&, const Context&,
                                                    const Policy&, std::atomic<std::uint64_t>&) {
  fail();
}
std::unique_ptr<FrameConverter> make_fastest_converter(const Conversion&, const Context&,
                                                       const Policy&, std::atomic<std::uint64_t>&) {
  fail();
}
void queue_conversion(const Conversion&, const InputImage&, OutputPlane, const Context&, void*) {
  fail();
}
void queue_boxes(const BoxJob&, const Context&, void*) { fail(); }

}  // namespace cudagray
