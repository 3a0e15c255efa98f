#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

#include "core/conversion.hpp"
#include "core/policy.hpp"
#include "core/route.hpp"

namespace cudagray {

using Clock = std::chrono::steady_clock;

// How long each stage of a frame was busy. Stages overlap, so they need not add up to the total.
struct FrameTimes {
  std::chrono::nanoseconds upload{};
  std::chrono::nanoseconds kernel{};
  std::chrono::nanoseconds download{};
  std::chrono::nanoseconds total{};  // The caller's to fill.
};

// What the element, Python and the public Converter all convert with. It trusts its images.
// Construction allocates all that its frames will need. Failures are exceptions.
class FrameConverter {
 public:
  virtual ~FrameConverter() = default;

  // `conversion` must need the memory of the one that the converter was made for. Its geometry
  // may be another, and its input smaller, if the policy said so. When this returns, or throws, no
  // queued work still touches either image. Each row of a host output is padded with zeros to a
  // multiple of `pad_to` bytes. The stages are timed only if there are `times` to fill.
  virtual Route convert(const Conversion& conversion, const InputImage& in, const OutputImage& out,
                        int pad_to, FrameTimes* times) = 0;

  // Waits for what others have queued on a CUstream of its context. Null is the default stream.
  virtual void wait_for(void* /*stream*/) {}

  // Starts the helper threads that frames will want, and keeps them, so that no frame starts one.
  virtual void keep_helpers() = 0;

  // Why it lacks the pinned memory that it wanted, and so is slower. Empty if it does not.
  [[nodiscard]] virtual std::string pinning_failure() const { return {}; }
};

// `make_converter` chooses among these two and the CPU's. The second is for input on the host, and
// gives each frame its `fastest_route`.
std::unique_ptr<FrameConverter> make_cuda_converter(const Conversion& conversion,
                                                    const Context& context, const Policy& policy,
                                                    std::atomic<std::uint64_t>& allocations);
std::unique_ptr<FrameConverter> make_fastest_converter(const Conversion& conversion,
                                                       const Context& context, const Policy& policy,
                                                       std::atomic<std::uint64_t>& allocations);

// Only queues, on a CUstream that may be capturing a graph. Both images are on the context's
// device, and the output is grey.
void queue_conversion(const Conversion& conversion, const InputImage& in, OutputPlane out,
                      const Context& context, void* stream);

}  // namespace cudagray
