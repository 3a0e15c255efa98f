// The first step: one value for each pixel, at the input's depth. A reader is given the rows that
// it needs, which are anything that gives samples by index.
#pragma once

#include "core/conversion.hpp"

namespace cudagray {

// What a reader needs for one pixel: kSamples of this type in each plane, and those of its
// neighbours within kMargin.
template <typename SampleType, int kSamples = 1, int kPlaneCount = 1, int kNeighbors = 0>
struct Footprint {
  using Sample = SampleType;
  static constexpr int kPixelSize = kSamples * sizeof(Sample);
  static constexpr int kPlanes = kPlaneCount;
  static constexpr int kMargin = kNeighbors;
  static constexpr int kRows = kPlanes + 2 * kMargin;
};

// Luma in a plane of bytes.
struct ByteReader : Footprint<std::uint8_t> {
  explicit ByteReader(const Conversion& /*conversion*/) {}

  template <typename Row>
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(const Row* rows, int x, int /*y*/) const {
    return rows[0][x];
  }
};

// Luma anywhere in a word, of either byte order: a rotation brings it to the low bits.
struct WordReader : Footprint<std::uint16_t> {
  int rotation;
  std::uint16_t mask;  // Keeps the bits above a sample, so that too high a value is white.

  explicit WordReader(const Conversion& conversion) {
    const PixelFormat& format = *conversion.in.format;
    rotation = format.shift + 8 * (format.places[0] + format.big_endian);
    mask = format.depth == 8 ? 0xff : 0xffff >> format.shift;
  }

  template <typename Row>
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(const Row* rows, int x, int /*y*/) const {
    return rows[0][x] * 0x10001 >> rotation & mask;
  }
};

inline constexpr int kWeightBits = 15;

struct Weights {
  std::uint16_t of_color[3];
  std::uint16_t bias;
};

inline constexpr Weights kWeightsByMethod[] = {
    {{9798, 19235, 3735}, 16384},  // kBt601
    {{6966, 23436, 2366}, 16384},  // kBt709
    {{10923, 10923, 10923}, 0},    // kAverage
    {{9856, 19200, 3712}, 0},      // kVideoconvert
};

// Packed or planar RGB. An order of the colours is one of the weights, and alpha weighs nothing.
template <typename Sample, int kSamples, int kPlanes = 1>
struct RgbReader : Footprint<Sample, kSamples, kPlanes> {
  static constexpr int kChannels = kSamples * kPlanes;

  std::uint16_t weights[4] = {};  // In memory order.
  std::uint32_t bias;
  bool divides;  // The weights of kAverage are exact for bytes alone, so words are divided by 3.

  explicit RgbReader(const Conversion& conversion)
      : divides(sizeof(Sample) > 1 && conversion.method == Method::kAverage) {
    const Weights& chosen = kWeightsByMethod[static_cast<int>(conversion.method)];
    bias = chosen.bias;
    for (int color = 0; color < 3; ++color) {
      weights[conversion.in.format->places[color]] = divides ? 1 : chosen.of_color[color];
    }
  }

  template <typename Row>
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(const Row* rows, int x, int /*y*/) const {
    std::uint32_t sum = bias;
    for (int channel = 0; channel < kChannels; ++channel) {
      sum += weights[channel] * rows[channel % kPlanes][x * kSamples + channel % kSamples];
    }
    return sizeof(Sample) > 1 && divides ? sum / 3 : sum >> kWeightBits;
  }
};

// The weights of a Bayer site's own sample and of its eight neighbours', which add up to 2^16.
struct BayerTaps {
  std::uint32_t center;
  std::uint32_t beside;
  std::uint32_t vertical;
  std::uint32_t corner;
};

// A bilinear demosaic and BT.601's weights in one sum. Row `y` is the one above the pixel's.
template <typename Sample>
struct BayerReader : Footprint<Sample, 1, 1, 1> {
  BayerTaps sites[2][2];

  explicit BayerReader(const Conversion& conversion) {
    constexpr std::uint32_t kRed = 4899;
    constexpr std::uint32_t kGreen = 9617;
    constexpr std::uint32_t kBlue = 1868;
    const auto red_x = conversion.in.format->places[0] % 2 + conversion.origin.x;
    const auto red_y = conversion.in.format->places[0] / 2 + conversion.origin.y + 1;
    sites[red_y % 2][red_x % 2] = {4 * kRed, kGreen, kGreen, kBlue};
    sites[red_y % 2][1 - red_x % 2] = {4 * kGreen, 2 * kRed, 2 * kBlue, 0};
    sites[1 - red_y % 2][red_x % 2] = {4 * kGreen, 2 * kBlue, 2 * kRed, 0};
    sites[1 - red_y % 2][1 - red_x % 2] = {4 * kBlue, kGreen, kGreen, kRed};
  }

  [[nodiscard]] CUDAGRAY_HOST_DEVICE const BayerTaps& taps(int x, int y) const {
    return sites[y & 1][x & 1];
  }

  template <typename Row>
  CUDAGRAY_HOST_DEVICE std::uint32_t operator()(const Row* rows, int x, int y) const {
    const auto vertical = [&](int column) { return rows[0][column] + rows[2][column]; };
    const BayerTaps& weight = taps(x, y);
    return (weight.center * rows[1][x] + weight.beside * (rows[1][x - 1] + rows[1][x + 1]) +
            weight.vertical * vertical(x) + weight.corner * (vertical(x - 1) + vertical(x + 1)) +
            0x8000) >>
           16;
  }
};

}  // namespace cudagray
