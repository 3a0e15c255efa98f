// What the element needs from a processor, and the rule that picks one. Failures are exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "image.hpp"
#include "weights.hpp"

namespace cudagray {

// Converts host frames of one shape. Construction allocates all that it will need.
class Converter {
 public:
  virtual ~Converter() = default;

  // When this returns, or throws, no queued work still touches either plane.
  virtual void convert(InputPlane in, OutputPlane out, const Weights& weights) = 0;
};

// A backend owns nothing on a device, so it may be kept after the element has stopped.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const char* name() const = 0;
  [[nodiscard]] virtual const char* device_name() const = 0;
  [[nodiscard]] virtual std::uint64_t device_allocations() const = 0;

  virtual std::unique_ptr<Converter> make_converter(FrameShape shape) = 0;

  // Page-locked host memory, or null if the backend has no use for it. May outlive the backend.
  [[nodiscard]] virtual std::shared_ptr<void> allocate_pinned(std::size_t size) const = 0;
};

// There is no driver or no device: the one failure that `kAuto` answers with the CPU.
class NoGpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class BackendChoice { kAuto, kCuda, kCpu };

inline constexpr int kAnyDevice = -1;

std::shared_ptr<Backend> open_backend(BackendChoice choice, int device_id,
                                      const std::function<void(const char* reason)>& on_fallback);

}  // namespace cudagray
