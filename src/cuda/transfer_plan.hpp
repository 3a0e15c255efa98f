// How a frame crosses PCIe: in bands of output rows, so that its copies and its kernel overlap.
// These choices make no CUDA call.
#pragma once

#include <atomic>
#include <chrono>
#include <vector>

#include "core/conversion.hpp"

namespace cudagray {

// Top down, none empty, and together the whole frame.
using Bands = std::vector<RowRange>;

// Only the last band's kernel and download have no upload to hide behind, so each band is half of
// the one before.
Bands tapered_bands(const Conversion& conversion);

// For frames that the CPU copies too. The first band must be short as well, so all are alike.
Bands even_bands(const Conversion& conversion);

// For frames that the GPU reaches as they are.
Bands pinned_bands(const Conversion& conversion);

// For a frame that the CPU converts, and whose grey alone is uploaded.
Bands gray_bands(const Conversion& conversion);

// What the least of work may take, from a GPU that has been idle.
inline constexpr std::chrono::microseconds kGpuLatency(100);

// At the rate of PCIe 4, or of a modest GPU's memory.
constexpr std::chrono::nanoseconds time_to_move(std::size_t bytes, Location location) {
  return std::chrono::nanoseconds(bytes / (location == Location::kHost ? 25 : 200));
}

// What a frame should take at most, once it is queued on a GPU that has nothing else to do.
inline std::chrono::nanoseconds expected_gpu_time(const Conversion& conversion) {
  return kGpuLatency + time_to_move(conversion.in.bytes(), conversion.in.location) +
         time_to_move(conversion.out.bytes(), conversion.out.location);
}

// Up to this, the kernel writes a band to the host sooner than a separate download would. With
// more, it would keep the GPU from other work at PCIe's pace.
inline std::size_t most_bytes_written_to_host(const Conversion& conversion) {
  if (conversion.turn.swaps_sides()) {
    return 0;  // Each pixel may be a transfer of its own.
  }
  // Only the kernel that does nothing but convert never stores single pixels.
  return conversion.scales() || conversion.crops() || !conversion.is_plain() ? 125'000 : 1'000'000;
}

// Whether a frame is large enough to gain by bands. A crop of one that has them may not be.
bool is_worth_bands(const Conversion& conversion);

// What must cross: the crop alone. Where `nearest` takes every so many of its rows, those alone.
Operand part_to_upload(const Operand& whole);

// Counts an upload among those that this process is sending to a device, for as long as it lives.
class PcieShare {
 public:
  PcieShare(int device_id, std::size_t bytes)
      : total_(totals_[device_id % totals_.size()]),
        bytes_(bytes),
        ahead_(total_.fetch_add(bytes)) {}
  ~PcieShare() { total_ -= bytes_; }
  PcieShare(const PcieShare&) = delete;
  PcieShare& operator=(const PcieShare&) = delete;

  // The frame will then mostly wait for its turn. The others overlap with it, so it needs no bands.
  [[nodiscard]] bool is_busy() const {
    return bytes_ > 0 && ahead_ >= std::max(2 * bytes_, kBusyBytes);
  }

 private:
  static constexpr std::size_t kBusyBytes = 8'000'000;
  static inline std::array<std::atomic<std::size_t>, 64> totals_{};

  std::atomic<std::size_t>& total_;
  std::size_t bytes_;
  std::size_t ahead_;
};

}  // namespace cudagray
