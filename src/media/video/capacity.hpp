// The rules for how many decoders are used, and where. These are pure functions.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "media/watchdog.hpp"

namespace cudagray {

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

  // For a segment of so many bytes and packets, with so many packets up to its end, and so many
  // left in all. One thread to a decoder is the fastest, unless there is too little memory or work
  // to give each core its own. The first few have more, for a consumer that stops among them.
  [[nodiscard]] int threads_for(std::size_t segment_bytes, std::int64_t packets, std::int64_t end,
                                std::int64_t left) const {
    const auto for_memory = unsigned(seats / std::max<std::size_t>(bytes() / segment_bytes, 1));
    const double share = double(seats * packets) / double(std::min(left, 3 * end));
    const unsigned threads =
        is_bound ? std::bit_floor(std::max(for_memory, unsigned(share)))
                 : std::bit_ceil(std::max(for_memory, unsigned(std::ceil(0.85 * share))));
    return is_nvdec ? 1 : std::clamp(int(threads), 1, most_threads);
  }

  // With so many segments left in all. The last few share the cores with those before them, or
  // they would leave most idle.
  [[nodiscard]] int decoders_for(std::optional<int> segments_left) const {
    const int most = is_nvdec || is_bound ? seats : seats + seats / 2;
    return segments_left && *segments_left <= most ? most : seats;
  }

  int seats;  // Cores, or NVDEC decoders.
  bool is_nvdec;
  bool is_bound;          // The user has said how many threads there may be.
  int most_threads = 16;  // To a decoder.
  std::size_t spare_bytes = SIZE_MAX;
};

// How a consumer's time was spent over some frames.
struct Pace {
  // A shorter wait is no reason to open anything. NVDEC's decoders are mostly open already.
  [[nodiscard]] bool is_telling(bool is_nvdec) const {
    using std::chrono::milliseconds;
    return is_nvdec ? frames >= 4 && waited >= milliseconds(4)
                    : frames >= 32 && waited >= milliseconds(25);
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
