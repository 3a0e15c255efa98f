// pixel/level.hpp on whole vectors.
// Highway includes this file again for each instruction set.
#if defined(CUDAGRAY_CPU_LEVEL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAGRAY_CPU_LEVEL_INL
#undef CUDAGRAY_CPU_LEVEL_INL
#else
#define CUDAGRAY_CPU_LEVEL_INL
#endif

#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"
#include "pixel/level.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {

// From the top of 16 bits to the bottom. The multiply drops 16, which cannot change the rounding.
HWY_INLINE U16 apply_short_gain(U16 above_black, const Levels& levels) {
  constexpr int kBitsLeft = Levels::kShortGainBits - 16;
  const U16 scaled = hn::MulHigh(above_black, hn::Set(kU16, levels.short_gain));
  return hn::ShiftRight<kBitsLeft>(hn::Add(scaled, hn::Set(kU16, 1 << (kBitsLeft - 1))));
}

HWY_INLINE U16 level(U16 values, const Levels& levels) {
  values =
      hn::SaturatedSub(hn::Min(values, hn::Set(kU16, levels.white)), hn::Set(kU16, levels.black));
  if (levels.short_gain != 0) {
    return apply_short_gain(hn::Mul(values, hn::Set(kU16, 1 << levels.spare_bits)), levels);
  }
  // The product with the gain, 16 bits at a time. Its lowest word cannot change the rounding.
  const U16 middle = hn::Set(kU16, levels.gain >> 16 & 0xffff);
  const U16 whole =
      hn::Add(hn::Mul(values, hn::Set(kU16, levels.gain >> 32)), hn::MulHigh(values, middle));
  return rounded_sum(whole, hn::Mul(values, middle),
                     hn::MulHigh(values, hn::Set(kU16, levels.gain & 0xffff)));
}

// The even bytes' grey, and the odd ones'.
HWY_INLINE void level_halves(U8 values, const Levels& levels, U16& even, U16& odd) {
  const U16 pairs = hn::BitCast(kU16, hn::SaturatedSub(hn::Min(values, hn::Set(kU8, levels.white)),
                                                       hn::Set(kU8, levels.black)));
  even = apply_short_gain(hn::ShiftLeft<8>(pairs), levels);
  odd = apply_short_gain(hn::And(pairs, hn::Set(kU16, 0xff00)), levels);
}

HWY_INLINE U8 level(U8 values, const Levels& levels) {
  U16 even, odd;
  level_halves(values, levels, even, odd);
  return interleaved_bytes(even, odd);
}

}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif
