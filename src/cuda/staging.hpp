#pragma once

#include <atomic>
#include <string>

#include "core/conversion.hpp"
#include "core/policy.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

// The frames that a conversion's host sides pass through, without chroma. A side on the device has
// null planes.
class Staging {
 public:
  struct Side {
    OutputImage device{};
    // For frames in pageable memory. Null too if the host cannot pin, and for the input of
    // `backend=fastest`, which converts those on the CPU.
    OutputImage pinned{};

    [[nodiscard]] bool has_pinned() const { return pinned.planes[0].data != nullptr; }
  };

  // Adds one to `allocations` for each block of device memory that it gets.
  Staging(const Conversion& conversion, const Context& context, const Policy& policy,
          std::atomic<std::uint64_t>& allocations);

  [[nodiscard]] const Side& input() const { return input_; }
  [[nodiscard]] const Side& output() const { return output_; }
  [[nodiscard]] const std::string& pinning_failure() const { return pinning_failure_; }

 private:
  DeviceMemory device_input_;
  DeviceMemory device_output_;
  std::shared_ptr<void> pinned_;
  std::string pinning_failure_;
  Side input_;
  Side output_;
};

}  // namespace cudagray
