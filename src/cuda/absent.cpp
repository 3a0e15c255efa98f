// Takes this folder's place in a build without nvcc.
#include "core/converter.hpp"

namespace cudagray {

[[noreturn]] static void fail() {
  throw NoGpuError(NoGpuError::kAbsent, "this plugin was built without CUDA");
}

Backend open_cuda_backend(const Context&) { fail(); }
std::shared_ptr<void> allocate_pinned(const Context&, std::size_t) { fail(); }
std::unique_ptr<Converter> make_cuda_converter(const Conversion&, const Backend&,
                                               std::atomic<std::uint64_t>&) {
  fail();
}
std::unique_ptr<Converter> make_fastest_converter(const Conversion&, const Backend&,
                                                  std::atomic<std::uint64_t>&) {
  fail();
}
void queue_conversion(const Conversion&, const InputImage&, OutputPlane, int, void*) { fail(); }

}  // namespace cudagray
