#pragma once

#include <algorithm>

#include "core/device.hpp"
#include "core/gather.hpp"
#include "core/image.hpp"

struct AVHWDeviceContext;

namespace cudagray {

// What one reader needs of a GPU besides conversion. It has a stream of its own.
class Gpu {
 public:
  // `context` is an open device's.
  static std::unique_ptr<Gpu> open(const Context& context);
  virtual ~Gpu() = default;

  // The memory may outlive this.
  virtual std::shared_ptr<void> allocate(std::size_t size) = 0;
  // Returns when the output is complete.
  virtual void gather(const Gather& frames) = 0;
};

// Where one NVDEC decoder works. To open or close one synchronizes its context, which spoils any
// graph that is being captured there. So this is a green context, if the driver has those: it
// shares the GPU's memory and time with the primary one, but not its streams.
class NvdecContext {
 public:
  static std::unique_ptr<NvdecContext> open(const Context& primary);
  virtual ~NvdecContext() = default;

  virtual void lend_to(AVHWDeviceContext& device) = 0;
  // Returns when its frames are complete.
  virtual void wait() = 0;
};

// While it lives, this thread's CUDA calls are allowed during another's capture, as they are in a
// ContextScope. It is for those that FFmpeg makes.
class BesideCaptures {
 public:
  explicit BesideCaptures(bool uses_cuda);
  ~BesideCaptures();
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;

 private:
  std::optional<int> mode_;  // That the thread had.
};

// At least 1.
int nvdec_engines(const Context& context);
std::size_t free_memory(const Context& context);

// The free memory beyond what is left to others, which may be none.
inline std::size_t spare_memory(const Context& context) {
  constexpr std::size_t kLeftToOthers = 1 << 30;
  return std::max(free_memory(context), kLeftToOthers) - kLeftToOthers;
}

}  // namespace cudagray
