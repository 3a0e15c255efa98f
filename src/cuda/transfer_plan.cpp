#include "cuda/transfer_plan.hpp"

#include <bit>
#include <climits>
#include <cstdlib>
#include <functional>

namespace cudagray {
namespace {

// A band costs about as much to queue as this takes to upload.
constexpr std::size_t kShortestBandBytes = 800'000;
constexpr std::size_t kMostTaperedBands = 5;
constexpr std::size_t kMostEvenBands = 16;  // 8 are slower for a pageable 4K frame.

// What crosses PCIe sets the pace: the input if it does, or else the output, or an enlarged one.
std::size_t paced_bytes(const Conversion& conversion) {
  const ImageSpec& in = conversion.in;
  const ImageSpec& out = conversion.out;
  const bool grows = conversion.scales() && out.on_host() && out.bytes() > in.bytes();
  return (in.on_host() && !grows ? in : out).bytes();
}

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

Bands tapered_bands(const Conversion& conversion) {
  // n bands are 2^n - 1 times the last one.
  const std::size_t fit = std::bit_width(paced_bytes(conversion) / kShortestBandBytes + 1) - 1;
  const std::size_t count = std::clamp<std::size_t>(fit, 1, kMostTaperedBands);
  return cut(conversion.out.height, count,
             [&](std::size_t band) { return (1UL << count) - (1UL << (count - band)); });
}

Bands even_bands(const Conversion& conversion) {
  const std::size_t fit = paced_bytes(conversion) / (2 * kShortestBandBytes) + 1;
  return cut(conversion.out.height, std::min(fit, kMostEvenBands), std::identity());
}

Bands gray_bands(const Conversion& conversion) {
  const std::size_t fit = conversion.out.bytes() / kShortestBandBytes + 1;
  return cut(conversion.out.height, std::min(fit, kMostEvenBands), std::identity());
}

Bands pinned_bands(const Conversion& conversion) {
  if (!conversion.in.on_host() || !conversion.out.on_host()) {
    return {{0, conversion.out.height}};  // There is only the kernel to hide.
  }
  // A band's download must fit behind the next band's upload, which tapering halves.
  const bool fits = conversion.in.bytes() > 2 * conversion.out.bytes();
  return fits ? tapered_bands(conversion) : even_bands(conversion);
}

bool is_worth_bands(const Conversion& conversion) {
  return paced_bytes(conversion) >= 2 * kShortestBandBytes;
}

Operand part_to_upload(const Operand& whole) {
  Operand source = whole.without_unread_pixels();
  ImageSpec& spec = source.conversion.in;
  const int height = source.conversion.scaled().height;
  const int factor = spec.height / height;
  const auto has_a_pitch = [&](InputPlane plane) {  // That CUDA's copies take.
    return std::abs(plane.stride) * factor <= INT_MAX;
  };
  if (source.conversion.scale_method == ScaleMethod::kNearest && spec.height % height == 0 &&
      spec.format->model != ColorModel::kBayer && std::ranges::all_of(source.in, has_a_pitch)) {
    spec.height = height;
    source.conversion.crop.reset();
    for (InputPlane& plane : std::span(source.in.planes, source.in.count)) {
      plane = {plane.data, plane.stride * factor, spec.shape()};
    }
  }
  return source;
}

}  // namespace cudagray
