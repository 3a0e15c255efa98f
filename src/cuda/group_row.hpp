// For the kernels: the samples that a thread holds in registers, and how it reads and writes them.
#pragma once

#include <cuda_runtime.h>

#include "pixel/formula.hpp"

namespace cudagray {

template <typename Reader>
constexpr int kBytesRead = Reader::kPixelSize* Reader::kPlanes;

// Aligned, so that it moves in the widest loads and stores that its size allows.
template <typename Sample, int kSize>
struct alignas(kSize % 16 == 0  ? 16
               : kSize % 8 == 0 ? 8
                                : 4) Packed {
  static constexpr int kBits = 8 * sizeof(Sample);
  static constexpr int kInAWord = 32 / kBits;

  std::uint32_t words[kSize / 4];

  __device__ static Packed of(const std::uint32_t* values) {
    Packed packed{};
    for (int x = 0; x < kSize / 4 * kInAWord; ++x) {
      packed.words[x / kInAWord] += values[x] << (x % kInAWord * kBits);
    }
    return packed;
  }

  __device__ std::uint32_t operator[](int index) const {
    const std::uint32_t word = words[index / kInAWord];
    // For a byte, a shift and a mask would be two instructions.
    return kBits == 8 ? __byte_perm(word, 0, 0x4440 + index % 4) : word >> index % 2 * 16 & 0xffff;
  }
};

// Which pixels of a row a thread takes together.
template <typename Reader, int kPixels>
struct Group {
  unsigned index;
  bool is_first;  // These two are false for a reader that has no margin.
  bool is_last;

  __device__ Group(const Steps<Reader>& steps, unsigned number)
      : index(number),
        is_first(Reader::kMargin > 0 && number == 0),
        is_last(Reader::kMargin > 0 &&
                static_cast<int>((number + 1) * kPixels) == steps.input_width()) {}
};

// A group's part of one input row, in registers, and the sample on either side if it has a margin.
template <typename Reader, int kPixels>
struct GroupRow {
  using Samples = Packed<typename Reader::Sample, kPixels * Reader::kPixelSize>;

  Samples samples;
  std::uint32_t before;
  std::uint32_t after;

  __device__ void load(const std::uint8_t* row, Group<Reader, kPixels> group) {
    samples = reinterpret_cast<const Samples*>(row)[group.index];
    if constexpr (Reader::kMargin > 0) {
      const auto* own = reinterpret_cast<const Reader::Sample*>(row) + group.index * kPixels;
      before = own[group.is_first ? 0 : -1];
      after = own[group.is_last ? 0 : kPixels];
    }
  }

  __device__ std::uint32_t operator[](int index) const {
    return index < 0 ? before : Reader::kMargin > 0 && index == kPixels ? after : samples[index];
  }
};

template <typename Reader, typename Row>
__device__ std::uint32_t read(const Reader& reader, const Row* rows, int x, int y) {
  return reader(rows, x, y);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 610
// Instructions limit this reader, not memory. dp2a weighs two neighbours without unpacking them.
template <int kPixels>
__device__ std::uint32_t read(const BayerReader<std::uint8_t>& reader,
                              const GroupRow<BayerReader<std::uint8_t>, kPixels>* rows, int x,
                              int y) {
  const BayerTaps& taps = reader.taps(x, y);
  std::uint32_t sum = 0x8000;
  for (int row = 0; row < 3; ++row) {
    const std::uint32_t middle = row == 1 ? taps.center : taps.vertical;
    const std::uint32_t side = row == 1 ? taps.beside : taps.corner;
    const auto add_pair = [&](int first, std::uint32_t weights) {
      const std::uint32_t word = rows[row].samples.words[first / 4];
      sum = first % 4 == 0 ? __dp2a_lo(weights, word, sum) : __dp2a_hi(weights, word, sum);
    };
    const int other = x % 2 == 0 ? x - 1 : x + 1;
    add_pair(x & ~1, x % 2 == 0 ? middle | side << 16 : side | middle << 16);
    if (other < 0 || other == kPixels) {
      sum += side * rows[row][other];
    } else {
      add_pair(other & ~1, side << other % 2 * 16);
    }
  }
  return sum >> 16;
}

// The same for packed RGB, wherever in its words a pixel begins.
template <int kSamples, int kPixels>
requires(kSamples > 1) __device__ std::uint32_t
    read(const RgbReader<std::uint8_t, kSamples>& reader,
         const GroupRow<RgbReader<std::uint8_t, kSamples>, kPixels>* rows, int x, int /*y*/) {
  const int begin = x * kSamples;
  const auto weight = [&](int byte) -> std::uint32_t {
    return byte >= begin && byte < begin + kSamples ? reader.weights[byte - begin] : 0;
  };
  std::uint32_t sum = reader.bias;
  for (int pair = 0; pair < 2; ++pair) {
    const int first = (begin & ~1) + 2 * pair;
    const std::uint32_t weights = weight(first) | weight(first + 1) << 16;
    const std::uint32_t word = rows[0].samples.words[first / 4];
    sum = first % 4 == 0 ? __dp2a_lo(weights, word, sum) : __dp2a_hi(weights, word, sum);
  }
  return sum >> kWeightBits;
}
#endif

template <typename Reader, int kPixels>
__device__ void read_group(const Reader& reader, const GroupRow<Reader, kPixels>* rows, int y,
                           Group<Reader, kPixels> group, std::uint32_t (&values)[kPixels]) {
  for (int x = 0; x < kPixels; ++x) {
    values[x] = read(reader, rows, x, y);
  }
  values[0] = group.is_first ? values[1] : values[0];
  values[kPixels - 1] = group.is_last ? values[kPixels - 2] : values[kPixels - 1];
}

template <typename Reader, int kPixels>
__device__ void level_group(const Steps<Reader>& steps, std::uint32_t (&values)[kPixels]) {
  if (!steps.keeps_levels) {
    for (std::uint32_t& value : values) {
      value = steps.level(value);
    }
  }
}

// Calls `store` with the output's samples. Each choice is alike in all threads.
template <int kPixels, typename Store>
__device__ void write_group(const SampleWriter& writer, std::uint32_t (&gray)[kPixels],
                            Store store) {
  if (writer.in_words) {
    return store(Packed<std::uint16_t, 2 * kPixels>::of(gray));
  }
  if (writer.limited) {
    for (std::uint32_t& value : gray) {
      value = SampleWriter::to_limited(value);
    }
  }
  store(Packed<std::uint8_t, kPixels>::of(gray));
}

}  // namespace cudagray
