#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace cudagray {

// Counts a frame among those that this process is sending to a device, for as long as it lives.
class PcieShare {
 public:
  PcieShare(int device_id, std::size_t bytes)
      : total_(totals_[device_id % totals_.size()]),
        bytes_(bytes),
        ahead_(total_.fetch_add(bytes)) {}
  ~PcieShare() { total_ -= bytes_; }
  PcieShare(const PcieShare&) = delete;
  PcieShare& operator=(const PcieShare&) = delete;

  // Of the frames that were on their way when this one came.
  [[nodiscard]] std::size_t bytes_ahead() const { return ahead_; }

 private:
  static inline std::array<std::atomic<std::size_t>, 64> totals_{};

  std::atomic<std::size_t>& total_;
  std::size_t bytes_;
  std::size_t ahead_;
};

}  // namespace cudagray
