// For the kernels that average: the grey that a thread adds up.
#pragma once

#include <cmath>

#include "cuda/group_row.hpp"

namespace cudagray {

// One row of grey in a group's columns, loaded but not yet read.
template <typename Reader, int kPixels>
struct GrayRow {
  GroupRow<Reader, kPixels> rows[Reader::kRows];
  int top;

  __device__ void load(const Steps<Reader>& steps, int frame_row, Group<Reader, kPixels> group) {
    top = steps.top_for(frame_row);
    for (int index = 0; index < Reader::kRows; ++index) {
      rows[index].load(steps.input_row(top, index).bytes, group);
    }
  }

  // Calls `add` with each column and its grey.
  template <typename Add>
  __device__ void add_up(const Steps<Reader>& steps, Group<Reader, kPixels> group, Add add) const {
    if constexpr (std::same_as<Reader, ByteReader>) {
      if (!steps.keeps_levels && !steps.write.in_words) {
        for (int x = 0; x < kPixels; ++x) {
          add(x, level_of_video_byte(rows[0].samples.words[x / 4], x % 4));
        }
        return;
      }
    }
    std::uint32_t values[kPixels];
    read_group(steps.read, rows, top, group, values);
    level_group(steps, values);
    for (int x = 0; x < kPixels; ++x) {
      add(x, values[x]);
    }
  }

  // Levels for a decoder's luma, in three instructions, which would otherwise set the pace. A byte
  // moved up by 16 bits is a float of 2^-133 times its value, as long as nvcc keeps denormals, and
  // adding 2^23 rounds a float to an integer in its low bits. No level lies within 1/146 of a half,
  // so this is exact.
  __device__ static std::uint32_t level_of_video_byte(std::uint32_t word, int byte) {
    const float value = __uint_as_float(__byte_perm(word, 0, 0x4044 + 0x100 * byte));
    const float share = __saturatef(fmaf(value, static_cast<float>(0x1p133 / 219), -16.F / 219));
    return __float_as_uint(fmaf(share, 255, 0x1p23F)) - 0x4b000000;
  }
};

}  // namespace cudagray
