// The steps of pixel/ on whole vectors. Highway includes this file again for each instruction set.
#include <utility>

#include "cpu/rows.hpp"
#include "pixel/formula.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert_rows.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "cpu/level-inl.hpp"
#include "cpu/read-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {
namespace {

// How many pixels at either end of a row the vectors may leave out.
template <typename Reader>
constexpr int kEnd = 2 * Reader::kMargin;

// Where in the input the rows begin that give a row of `out`.
int top_of(const auto& steps, const int* picked, int y) {
  return steps.top_for(picked != nullptr ? picked[y] : steps.first_output_row + y);
}

#if HWY_TARGET != HWY_SCALAR
// Luma in each lane's high byte, from grey there.
HWY_INLINE U16 to_limited(U16 gray) {
  return hn::Add(hn::MulHigh(gray, hn::Set(kU16, kLimitedGain)), hn::Set(kU16, kLimitedBias >> 8));
}

HWY_INLINE void write(U8 gray, const SampleWriter& writer, std::uint8_t* out) {
  if (writer.limited) {
    const U16 pairs = hn::BitCast(kU16, gray);
    gray = high_halves(to_limited(hn::ShiftLeft<8>(pairs)),
                       to_limited(hn::And(pairs, hn::Set(kU16, 0xff00))));
  }
  hn::StoreU(gray, kU8, out);
}

template <typename Steps>
HWY_INLINE void level_and_write(U16 lower, U16 upper, const Steps& steps, std::uint8_t* out) {
  if (!steps.keeps_levels) {
    lower = level(lower, steps.level);
    upper = level(upper, steps.level);
  }
  if (steps.write.in_words) {
    hn::StoreU(hn::BitCast(kU8, lower), kU8, out);
    hn::StoreU(hn::BitCast(kU8, upper), kU8, out + hn::Lanes(kU8));
  } else {
    write(hn::ConcatEven(kU8, hn::BitCast(kU8, upper), hn::BitCast(kU8, lower)), steps.write, out);
  }
}

// As many pixels as a vector has bytes.
template <typename Steps>
HWY_INLINE void convert_vector(const Steps& steps, const typename Steps::Row* rows, int x, int top,
                               std::uint8_t* out) {
  const auto values = read(steps.read, rows, x, top);
  if constexpr (std::same_as<decltype(values), const U16>) {
    const int half = static_cast<int>(hn::Lanes(kU16));
    level_and_write(values, read(steps.read, rows, x + half, top), steps, out);
  } else if (steps.write.in_words) {
    const hn::Half<decltype(kU8)> half;
    level_and_write(hn::PromoteTo(kU16, hn::LowerHalf(half, values)),
                    hn::PromoteTo(kU16, hn::UpperHalf(half, values)), steps, out);
  } else {
    write(steps.keeps_levels ? values : level(values, steps.level), steps.write, out);
  }
}

// Memory sets the pace, and one core reads it faster in several places at once. For Bayer,
// arithmetic does.
template <typename Reader>
constexpr int kAbreast = Reader::kMargin == 0 ? 4 : 1;

// Converts all but the ends of the rows from `first` on, `spacing` apart, side by side.
template <typename Reader>
HWY_INLINE void convert_abreast(const Steps<Reader>& steps, const int* picked, int first,
                                int spacing) {
  constexpr int kCacheLine = 64;
  constexpr int kPrefetchPixels = 2048 / kAbreast<Reader>;
  struct Line {
    Steps<Reader>::Row in[Reader::kRows];
    std::uint8_t* out;
    int top;
  } lines[kAbreast<Reader>];
  // The last row is converted again in place of any below it, so that the count is a constant.
  for (Line& line : lines) {
    const int y = std::min(std::exchange(first, first + spacing), steps.out.shape.height - 1);
    line.top = top_of(steps, picked, y);
    line.out = steps.out.row(y);
    for (int index = 0; index < Reader::kRows; ++index) {
      line.in[index] = steps.input_row(line.top, index);
    }
  }
  const int step = static_cast<int>(hn::Lanes(kU8));
  const int phase = (phase_of(steps.read, lines[0].top) + steps.left) & Reader::kMargin;
  const int last_x =
      ((steps.out.shape.width - Reader::kMargin - step - phase) & ~Reader::kMargin) + phase;
  for (int next = phase; next < last_x + step; next += step) {
    // The first and the last vector overlap their neighbours, so that they stay inside the row.
    const int x = clamped(next, kEnd<Reader> - phase, last_x);
    const std::ptrdiff_t ahead = x + kPrefetchPixels;
    const std::ptrdiff_t out_size = steps.out.shape.pixel_size;
    HWY_UNROLL(4)
    for (const Line& line : lines) {
      for (int index = 2 * Reader::kMargin; index < Reader::kRows; ++index) {
        for (int byte = 0; byte < step * Reader::kPixelSize; byte += kCacheLine) {
          hwy::Prefetch(line.in[index].bytes + ((steps.left + ahead) * Reader::kPixelSize + byte));
        }
      }
      hwy::Prefetch(line.out + ahead * out_size);
      convert_vector(steps, line.in, steps.left + x, line.top, line.out + x * out_size);
    }
  }
}
#endif

// False if the rows are too short for a vector. The steps are a copy, or every store could alias
// them and force a reload.
template <typename Reader>
HWY_NOINLINE bool convert_vectors([[maybe_unused]] const Steps<Reader>& shared_steps,
                                  [[maybe_unused]] const int* picked) {
#if HWY_TARGET != HWY_SCALAR
  const Steps<Reader> steps = shared_steps;
  if (steps.out.shape.width >= static_cast<int>(hn::Lanes(kU8)) + 2 * kEnd<Reader>) {
    const auto spacing = static_cast<int>(divide_up(steps.out.shape.height, kAbreast<Reader>));
    for (int first = 0; first < spacing; ++first) {
      convert_abreast(steps, picked, first, spacing);
    }
    return true;
  }
#endif
  return false;
}

void convert_band(const Conversion& conversion, const InputImage& in, OutputPlane out,
                  RowRange band, const int* picked) {
  with_steps(conversion, in, out, band, [&](const auto& steps) HWY_ATTR {
    const bool in_vectors = convert_vectors(steps, picked);
    // What is left is twice the margin at both ends of each row, or else all of it.
    const int width = out.shape.width;
    const int left = in_vectors ? 2 * steps.kMargin : width;
    const int right = in_vectors ? width - 2 * steps.kMargin : width;
    for (int y = 0; left > 0 && y < out.shape.height; ++y) {
      for (int x = 0; x < width; x = x + 1 == left ? right : x + 1) {
        steps.write(out.row(y), x, steps.gray_at(steps.left + x, top_of(steps, picked, y)));
      }
    }
  });
}

}  // namespace
}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudagray {

HWY_EXPORT(convert_band);

void convert_rows(const Conversion& conversion, const InputImage& in, OutputPlane out,
                  RowRange band, const int* picked) {
  HWY_DYNAMIC_DISPATCH(convert_band)(conversion, in, out, band, picked);
}

}  // namespace cudagray
#endif
