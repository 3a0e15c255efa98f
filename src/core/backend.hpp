// What the element needs from a processor, and the rule that picks one. Failures are exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "core/context.hpp"
#include "core/image.hpp"
#include "core/timing.hpp"
#include "core/workers.hpp"
#include "pixel/formula.hpp"

namespace cudagray {

// All that a converter is built for. The CPU backend takes host frames alone.
struct Route {
  FrameShape shape;
  Location from;
  Location to;
  Context context;  // Of the work, and of any frame on the device.

  bool operator==(const Route&) const = default;
};

// Converts frames along one route. Construction allocates all that it will need.
class Converter {
 public:
  virtual ~Converter() = default;

  // When this returns, or throws, no queued work still touches either plane. It zeroes `padding`
  // bytes after each row of a host output. The stages are timed only if there are `times` to fill.
  virtual void convert(InputPlane in, OutputPlane out, int padding, const Formula& formula,
                       StageTimes* times) = 0;

  // Why it lacks the pinned memory that it wanted, and so is slower. Empty if it does not.
  [[nodiscard]] virtual std::string pinning_failure() const { return {}; }
};

// A backend holds no device memory, so it may be kept after the element has stopped.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const char* name() const = 0;
  [[nodiscard]] virtual const char* device_name() const = 0;
  [[nodiscard]] virtual std::uint64_t device_allocations() const = 0;

  // The context that it was opened in. The handle is null on the CPU, and only there.
  [[nodiscard]] virtual Context context() const = 0;

  // `workers` must outlive the converter.
  virtual std::unique_ptr<Converter> make_converter(const Route& route, Workers& workers) = 0;

  // Page-locked host memory, or null if the backend has no use for it. May outlive the backend.
  [[nodiscard]] virtual std::shared_ptr<void> allocate_pinned(std::size_t size) const = 0;
};

// The failures that `kAuto` answers with the CPU: there is no driver or no device...
class NoGpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// ...or this build cannot run on the ones that there are.
class WrongBuildError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class BackendChoice { kAuto, kCuda, kCpu };

// `device_id` is the user's choice, and `context` the one that was found for it.
std::shared_ptr<Backend> open_backend(BackendChoice choice, int device_id, const Context& context,
                                      const std::function<void(const char* reason)>& on_fallback);

}  // namespace cudagray
