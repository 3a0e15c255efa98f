#include "cuda/bands.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace cudagray {
namespace {

// A band costs about as much to queue as this takes to upload: see docs/performance.md.
constexpr std::size_t kShortestBandBytes = 800'000;
constexpr std::size_t kMostTaperedBands = 5;
constexpr std::size_t kMostEvenBands = 16;

// `shares_above(n)` is the part of the frame above band n, in any unit.
template <typename Shares>
Bands cut(int height, std::size_t count, Shares shares_above) {
  Bands bands;
  int begin = 0;
  for (std::size_t band = 1; band <= count; ++band) {
    const auto end = static_cast<int>(height * shares_above(band) / shares_above(count));
    if (end > begin) {
      bands.push_back({begin, end});
      begin = end;
    }
  }
  return bands;
}

}  // namespace

Bands tapered_bands(FrameShape shape) {
  // n bands are 2^n - 1 times the last one.
  const std::size_t fit = std::bit_width(shape.bytes() / kShortestBandBytes + 1) - 1;
  const std::size_t count = std::clamp<std::size_t>(fit, 1, kMostTaperedBands);
  return cut(shape.height, count,
             [&](std::size_t band) { return (1UL << count) - (1UL << (count - band)); });
}

Bands even_bands(FrameShape shape) {
  const std::size_t fit = shape.bytes() / (2 * kShortestBandBytes) + 1;
  return cut(shape.height, std::min(fit, kMostEvenBands), [](std::size_t band) { return band; });
}

}  // namespace cudagray
