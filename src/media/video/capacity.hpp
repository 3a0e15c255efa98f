// The rules for how many decoders are used, and where. These are pure functions.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "media/watchdog.hpp"

namespace cudagray {

inline int tune(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : usual;
}

// What one source may use of the cores, or of a GPU's decoders.
struct Capacity {
  static constexpr std::size_t kBytesForASeat = 64 << 20;
  static constexpr int kSeatsWithMemory = 32;

  // For the packets and the grey that are ahead of the consumer.
  [[nodiscard]] std::size_t bytes() const {
    return std::min(std::min(seats, kSeatsWithMemory) * kBytesForASeat, spare_bytes);
  }

  // A larger segment would leave no room for a second.
  [[nodiscard]] bool holds(std::size_t segment_bytes) const { return segment_bytes <= bytes() / 2; }

  // A few threads to a decoder keep the cores as busy as one each would, with half the frames
  // ahead.
  [[nodiscard]] int decoders() const {
    constexpr int kFewSeats = 6;
    return is_nvdec || seats < kFewSeats ? seats : tune("CG_W", seats / 2);
  }

  // For a segment of so many bytes, with about so many more behind it. Where fewer decoders than
  // usual will be at work, for want of memory or of segments, each has more threads.
  [[nodiscard]] int threads_for(std::size_t segment_bytes, std::int64_t segments_behind) const {
    constexpr int kMostThreads = 16;
    const int usual = decoders() == seats ? 1 : is_bound ? 2 : tune("CG_T", 3);
    const auto at_work =
        std::min<std::int64_t>({decoders(), std::int64_t(bytes() / segment_bytes),
                                is_bound || tune("CG_TAIL", 1) == 0 ? seats : segments_behind + 1});
    const auto factor = std::bit_floor(unsigned(decoders() / std::max<std::int64_t>(at_work, 1)));
    return is_nvdec ? 1 : std::min(usual * int(factor), kMostThreads);
  }

  int seats;  // Cores, or NVDEC decoders.
  bool is_nvdec;
  bool is_bound;  // The user has said how many threads there may be.
  std::size_t spare_bytes = SIZE_MAX;
};

// How a consumer's time was spent over some frames.
struct Pace {
  // A shorter wait is no reason to open anything. NVDEC's decoders are mostly open already.
  [[nodiscard]] bool is_telling(bool is_nvdec) const {
    using std::chrono::milliseconds;
    return is_nvdec ? frames >= 8 && waited >= milliseconds(5)
                    : frames >= 32 && waited >= milliseconds(50);
  }

  // The decoders that it would keep busy, if so many were at work. A software decoder that works
  // alone has all the cores, and so must its successors.
  [[nodiscard]] int decoders_wanted(int at_work, bool is_nvdec) const {
    constexpr int kAll = 1024;
    if (4 * waited < elapsed) {
      return at_work;
    }
    const double gain = double(elapsed.count()) / double((elapsed - waited).count() + 1);
    return is_nvdec ? int(std::min<double>(std::ceil(at_work * gain), kAll)) : kAll;
  }

  std::int64_t frames = 0;
  Clock::duration waited{};
  Clock::duration elapsed{};
};

// Whether to open a further NVDEC decoder, for work that one would take so long over.
inline bool is_worth_a_decoder(Clock::duration work, int at_work) {
  constexpr std::chrono::milliseconds kTimeToOpen(60);
  return work / (at_work + 1) > kTimeToOpen;
}

// Whether to start CUDA, for work that the cores would take so long over.
inline bool is_worth_a_gpu(Clock::duration work) { return work > std::chrono::seconds(3); }

// An engine decodes as fast as about ten cores.
inline bool beats_cores(int engines, int cores) { return 8 * engines >= cores; }

}  // namespace cudagray
