// The loops along a row that scaling is made of. They run on to the end of their last vector.
// Highway includes this file again for each instruction set.
#if defined(CUDAGRAY_CPU_SCALE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAGRAY_CPU_SCALE_INL
#undef CUDAGRAY_CPU_SCALE_INL
#else
#define CUDAGRAY_CPU_SCALE_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"
#include "cpu/level-inl.hpp"
#include "cpu/scaler.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {

template <typename Gray>
void pick(const Gray* from, const std::int32_t* places, int width, Gray* to) {
  HWY_UNROLL(8)
  for (int x = 0; x < width; ++x) {
    to[x] = from[places[x]];
  }
}

// NarrowMean's work. The sums must have begun with its `start`.
template <typename Gray>
HWY_INLINE void store_mean(U32 sums, const NarrowMean& mean, Gray* out) {
  const hn::Rebind<float, decltype(kI32)> floats;
  const hn::Rebind<Gray, decltype(kI32)> samples;
  const U32 estimate = hn::BitCast(
      kU32, hn::MulAdd(hn::ConvertTo(floats, hn::BitCast(kI32, sums)),
                       hn::Set(floats, mean.reciprocal), hn::Set(floats, NarrowMean::kLarge)));
  const U32 tie_goes_up =
      hn::And(hn::Or(estimate, hn::Set(kU32, mean.ties_up)), hn::Set(kU32, mean.has_ties));
  const U32 areas =
      hn::Sub(hn::Mul(estimate, hn::Set(kU32, mean.area)), hn::Set(kU32, mean.large_areas));
  const U32 goes_up = hn::ShiftRight<31>(hn::Sub(hn::Sub(areas, tie_goes_up), sums));
  hn::StoreU(hn::TruncateTo(samples, hn::Add(estimate, goes_up)), samples, out);
}

// ---- Whole factors, in 16 bits ----

// `rows` are as many as the factor, and need `levels` unless those are null. It reads nothing
// outside them if they make a vector of output. Meanwhile it fetches the rows below, and the
// output row that is `next`, without which it would wait for memory a third of the time.
template <int kFactor>
void average_row_of_squares(InputPlane rows, const Levels* levels, std::uint8_t* out,
                            const std::uint8_t* next);

#if HWY_TARGET != HWY_SCALAR
template <int kFactor>
HWY_INLINE U16 mean_of_squares(U16 sums) {
  if constexpr (kFactor == 2) {
    return hn::ShiftRight<2>(hn::Add(sums, hn::Set(kU16, 2)));
  } else if constexpr (kFactor == 3) {
    return hn::MulHigh(hn::Add(sums, hn::Set(kU16, 4)), hn::Set(kU16, divide_up(0x10000, 9)));
  } else {
    const U16 odd = hn::And(hn::ShiftRight<4>(sums), hn::Set(kU16, 1));
    return hn::ShiftRight<4>(hn::Add(hn::Add(sums, hn::Set(kU16, 7)), odd));
  }
}

// Adds the grey of a vector's even bytes to one sum, and that of its odd ones to the other.
template <bool kLevels>
HWY_INLINE void add_halves(U8 bytes, const Levels& levels, U16& even_sums, U16& odd_sums) {
  U16 even = even_bytes(bytes);
  U16 odd = odd_bytes(bytes);
  if constexpr (kLevels) {
    level_halves(bytes, levels, even, odd);
  }
  even_sums = hn::Add(even_sums, even);
  odd_sums = hn::Add(odd_sums, odd);
}

// A vector of output pixels, from input column `x` on.
template <int kFactor, bool kLevels>
HWY_INLINE U8 average_squares(const InputPlane& rows, const Levels& levels, std::size_t x) {
  if constexpr (kFactor == 3) {
    U16 even = hn::Zero(kU16);
    U16 odd = even;
    HWY_UNROLL(3)
    for (int y = 0; y < kFactor; ++y) {
      U8 first, second, third;
      hn::LoadInterleaved3(kU8, rows.row(y) + x, first, second, third);
      add_halves<kLevels>(first, levels, even, odd);
      add_halves<kLevels>(second, levels, even, odd);
      add_halves<kLevels>(third, levels, even, odd);
    }
    return interleaved_bytes(mean_of_squares<3>(even), mean_of_squares<3>(odd));
  } else {
    const auto sum_pairs = [&](int vector) HWY_ATTR {
      U16 sums = hn::Zero(kU16);
      HWY_UNROLL(4)
      for (int y = 0; y < kFactor; ++y) {
        add_halves<kLevels>(hn::LoadU(kU8, rows.row(y) + x + vector * hn::Lanes(kU8)), levels, sums,
                            sums);
      }
      return sums;
    };
    const auto half = [&](int vector) HWY_ATTR {
      U16 sums = sum_pairs(vector);
      if constexpr (kFactor == 4) {
        const U16 more = sum_pairs(vector + 1);
        sums = hn::Add(hn::ConcatEven(kU16, more, sums), hn::ConcatOdd(kU16, more, sums));
      }
      return hn::BitCast(kU8, mean_of_squares<kFactor>(sums));
    };
    return hn::ConcatEven(kU8, half(kFactor / 2), half(0));
  }
}

template <int kFactor>
HWY_FLATTEN void average_row_of_squares(InputPlane rows, const Levels* levels, std::uint8_t* out,
                                        const std::uint8_t* next) {
  constexpr std::size_t kCacheLine = 64;
  const Levels copy =
      levels != nullptr ? *levels : Levels(Range::kFull, 8, 255);  // Or stores alias it.
  const std::size_t step = hn::Lanes(kU8);
  const std::size_t last = std::max<std::size_t>(rows.shape.width / kFactor, step) - step;
  for (std::size_t from = 0; from < last + step; from += step) {
    const std::size_t x = std::min(from, last);
    hwy::Prefetch(next + x);
    for (int y = kFactor; y < 2 * kFactor; ++y) {
      for (std::size_t byte = 0; byte < kFactor * step; byte += kCacheLine) {
        hwy::Prefetch(rows.row(y) + kFactor * x + byte);
      }
    }
    hn::StoreU(levels != nullptr ? average_squares<kFactor, true>(rows, copy, kFactor * x)
                                 : average_squares<kFactor, false>(rows, copy, kFactor * x),
               kU8, out + x);
  }
}
#endif

// ---- Any factor, in 32 bits. Sums may wrap on the way, as no output pixel's does. ----

// `gray` holds the rows `part` of a span. Its first row starts the sums afresh.
template <typename Gray>
void add_to_columns(InputPlane gray, const Span& span, RowRange part, std::uint32_t* columns) {
  const hn::Rebind<Gray, decltype(kU32)> samples;
  const int last = part.count() - 1;
  const bool starts = part.begin == span.begin;
  const U32 first_weight = hn::Set(kU32, span.weight(part.begin));
  const U32 last_weight = hn::Set(kU32, last > 0 ? span.weight(part.end - 1) : 0);
  const U32 whole = hn::Set(kU32, span.whole);
  for (int x = 0; x < gray.shape.width; x += static_cast<int>(hn::Lanes(kU32))) {
    const auto load = [&](int y) HWY_ATTR {
      return hn::PromoteTo(kU32,
                           hn::LoadU(samples, reinterpret_cast<const Gray*>(gray.row(y)) + x));
    };
    U32 inner = hn::Zero(kU32);
    for (int y = 1; y < last; ++y) {
      inner = hn::Add(inner, load(y));
    }
    const U32 sums = hn::Add(hn::Add(hn::Mul(load(0), first_weight), hn::Mul(inner, whole)),
                             hn::Mul(load(last), last_weight));
    hn::StoreU(starts ? sums : hn::Add(sums, hn::LoadU(kU32, columns + x)), kU32, columns + x);
  }
}

// Each lane plus all those before it.
template <int kShift = 1>
HWY_INLINE U32 running_sums(U32 lanes) {
  if constexpr (kShift >= hn::MaxLanes(kU32)) {
    return lanes;
  } else {
    const auto from = hn::Iota(kI32, -kShift);
    const U32 moved =
        hn::TableLookupLanes(lanes, hn::IndicesFromVec(kU32, hn::Max(from, hn::Zero(kI32))));
    return running_sums<2 * kShift>(
        hn::Add(lanes, hn::IfThenZeroElse(hn::FirstN(kU32, kShift), moved)));
  }
}

// The weighted sum of all that lies left of each edge. Each vector of columns serves the edges that
// fall in it, which is faster than to gather them. `back` goes from output to input.
// The table has each edge's pixel, and then its units.
inline void sum_to_edges(Scaler& memory, const Axis& across, Axis back, int edges) {
  const std::uint32_t* columns = memory.columns.get();
  const std::int32_t* pixels = memory.table.get();
  const auto* units = reinterpret_cast<const std::uint32_t*>(pixels + edges);
  std::uint32_t* sums = memory.sums.get();
  const int width = across.length;
  const auto step = static_cast<int>(hn::Lanes(kU32));
  const auto last_lane = hn::Set(kI32, step - 1);
  const U32 whole = hn::Set(kU32, across.in_units);
  U32 before = hn::Zero(kU32);
  int edge = 0;
  for (int x = 0; x <= width; x += step) {
    const U32 own = hn::LoadU(kU32, columns + x);
    const U32 running = running_sums(own);
    const U32 left = hn::Mul(hn::Add(before, hn::Sub(running, own)), whole);
    before = hn::Add(before, hn::TableLookupLanes(running, hn::IndicesFromVec(kU32, last_lane)));
    const int end = x + step > width ? edges : back.edge(x + step).rounded_up();
    do {  // The lanes past `end` are wrong, until the next vector writes them again.
      const auto at = hn::IndicesFromVec(kU32, hn::And(hn::LoadU(kI32, pixels + edge), last_lane));
      const U32 cut = hn::Mul(hn::TableLookupLanes(own, at), hn::LoadU(kU32, units + edge));
      hn::StoreU(hn::Add(hn::TableLookupLanes(left, at), cut), kU32, sums + edge);
      edge += step;
    } while (edge < end);
    edge = end;
  }
}

template <typename Gray>
void average_between(const std::uint32_t* sums_to_edges, NarrowMean mean, int width, Gray* out) {
  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(kI32))) {
    const U32 sums =
        hn::Sub(hn::LoadU(kU32, sums_to_edges + x + 1), hn::LoadU(kU32, sums_to_edges + x));
    store_mean(hn::Add(sums, hn::Set(kU32, mean.start)), mean, out + x);
  }
}

}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
