// For the kernels that scale or turn: the grey that a thread takes from a row.
#pragma once

#include <cmath>

#include "cuda/group_row.hpp"
#include "cuda/kernel.hpp"
#include "cuda/launch.hpp"

namespace cudagray {

// The pixels that a thread of a tile loads at once: 16 to 48 bytes, in loads of 16.
template <typename Reader>
constexpr int kTileGroup = kBytesRead<Reader> % 2 != 0 ? 16
                           : kBytesRead<Reader> < 8    ? 8
                                                       : 4;

// The input columns that can be loaded in such groups.
template <typename Reader>
int grouped_width(const Steps<Reader>& steps) {
  return has_fast_alignment(steps.in) ? steps.input_width() & -kTileGroup<Reader> : 0;
}

// One row of grey in a group's columns, loaded but not yet read.
template <typename Reader, int kPixels>
struct GrayRow {
  GroupRow<Reader, kPixels> rows[Reader::kRows];
  int top;

  __device__ void load(const Steps<Reader>& steps, int crop_row, Group<Reader, kPixels> group,
                       std::ptrdiff_t offset = 0) {
    top = steps.top_for(crop_row);
    for (int index = 0; index < Reader::kRows; ++index) {
      rows[index].load(steps.input_row(top, index).bytes + offset, group);
    }
  }

  // Calls `add` with each column and its grey.
  template <typename Add>
  __device__ void add_up(const Steps<Reader>& steps, Group<Reader, kPixels> group, Add add) const {
    if constexpr (std::same_as<Reader, ByteReader>) {
      if (steps.keeps_levels) {
        for (int x = 0; x < kPixels; ++x) {
          add(x, rows[0][x]);
        }
      } else {
        for (int x = 0; x < kPixels; ++x) {
          add(x, level_of_byte(steps.level, rows[0].samples.words[x / 4], x % 4));
        }
      }
    } else {
      std::uint32_t values[kPixels];
      read_group(steps.read, rows, top, group, values);
      level_group(steps, values);
      for (int x = 0; x < kPixels; ++x) {
        add(x, values[x]);
      }
    }
  }

  // Levels for a decoder's luma, in three instructions, which would otherwise set the pace. As long
  // as nvcc keeps denormals, a byte moved up by 16 bits is a float of 2^-133 times its value, and a
  // whole number's bits are one of 2^-149 times it. No level lies within 1/146 of a half, and the
  // error stays below that.
  __device__ static std::uint32_t level_of_byte(const Levels& levels, std::uint32_t word,
                                                int byte) {
    const float value = __uint_as_float(__byte_perm(word, 0, 0x4044 + 0x100 * byte));
    const float share = __saturatef(fmaf(value, levels.byte_gain, levels.byte_offset));
    return __float_as_uint(share * __uint_as_float(levels.top));
  }
};

// A rectangle of grey in shared memory, with room for whole groups on either side.
template <int kWidth, int kHeight>
struct GrayTile {
  // A row's words are odd in number, so that a column meets every bank.
  static constexpr int kPitch = kWidth + 16 + 2;

  alignas(4) std::uint16_t gray[kHeight * kPitch];

  // `part` counts the input's columns and the crop's rows. Returns its first pixel, which is there
  // after a barrier. The image may be another, `offset` bytes from that of the steps.
  template <unsigned kThreads, typename Reader>
  __device__ const std::uint16_t* read(const Steps<Reader>& steps, const Rect& part,
                                       int grouped_width, std::ptrdiff_t offset = 0) {
    using Word [[gnu::may_alias]] = std::uint32_t;
    constexpr int kPixels = kTileGroup<Reader>;
    const int left = part.x & -kPixels;
    const int right = part.x + part.width;
    const int grouped = clamped(grouped_width, left, right);
    const unsigned groups = static_cast<unsigned>(grouped - left + kPixels - 1) / kPixels;
#pragma unroll 1
    for (unsigned item = threadIdx.x; item < groups * part.height; item += threads_of<kThreads>()) {
      constexpr unsigned kUsual = kWidth / kPixels;  // A division by a constant is far shorter.
      const unsigned y = groups == kUsual ? item / kUsual : item / groups;
      const unsigned column = item - y * groups;
      const Group<Reader, kPixels> group(steps, static_cast<unsigned>(left) / kPixels + column);
      GrayRow<Reader, kPixels> loaded;
      loaded.load(steps, part.y + static_cast<int>(y), group, offset);
      std::uint32_t pairs[kPixels / 2] = {};
      loaded.add_up(steps, group,
                    [&](int x, std::uint32_t value) { pairs[x / 2] += value << x % 2 * 16; });
      for (int pair = 0; pair < kPixels / 2; ++pair) {
        reinterpret_cast<Word*>(gray + y * kPitch + column * kPixels)[pair] = pairs[pair];
      }
    }
    const int first = grouped > part.x ? grouped : part.x;
#pragma unroll 1
    for (int x = first + static_cast<int>(threadIdx.x % 32); x < right; x += threads_of<32>()) {
#pragma unroll 2
      for (auto y = static_cast<int>(threadIdx.x / 32); y < part.height;
           y += threads_of<kThreads / 32>()) {
        gray[y * kPitch + x - left] = steps.gray_at(x, steps.top_for(part.y + y), offset);
      }
    }
    return gray + (part.x - left);
  }
};

}  // namespace cudagray
