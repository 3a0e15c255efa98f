// The vectors that the loops use, and their halves.
// Highway includes this file again for each instruction set.
#if defined(CUDAGRAY_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAGRAY_CPU_LANES_INL
#undef CUDAGRAY_CPU_LANES_INL
#else
#define CUDAGRAY_CPU_LANES_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::uint8_t> kU8;
constexpr hn::ScalableTag<std::uint16_t> kU16;
constexpr hn::ScalableTag<std::int16_t> kI16;
constexpr hn::ScalableTag<std::uint32_t> kU32;
constexpr hn::ScalableTag<std::int32_t> kI32;
using U8 = hn::Vec<decltype(kU8)>;
using U16 = hn::Vec<decltype(kU16)>;
using U32 = hn::Vec<decltype(kU32)>;

#if HWY_TARGET != HWY_SCALAR
HWY_INLINE U16 even_bytes(U8 bytes) {
  return hn::And(hn::BitCast(kU16, bytes), hn::Set(kU16, 0xff));
}
HWY_INLINE U16 odd_bytes(U8 bytes) { return hn::ShiftRight<8>(hn::BitCast(kU16, bytes)); }
HWY_INLINE U32 even_words(U16 words) {
  return hn::And(hn::BitCast(kU32, words), hn::Set(kU32, 0xffff));
}
HWY_INLINE U32 odd_words(U16 words) { return hn::ShiftRight<16>(hn::BitCast(kU32, words)); }

// The two in turn, as bytes. No lane may be above 255.
HWY_INLINE U8 interleaved_bytes(U16 even, U16 odd) {
  return hn::BitCast(kU8, hn::Or(even, hn::ShiftLeft<8>(odd)));
}

// The high half of each lane, from the two in turn.
HWY_INLINE U8 high_halves(U16 even, U16 odd) {
  return hn::BitCast(kU8, hn::Or(hn::ShiftRight<8>(even), hn::And(odd, hn::Set(kU16, 0xff00))));
}
HWY_INLINE U16 high_halves(U32 even, U32 odd) {
  return hn::OddEven(hn::BitCast(kU16, odd), hn::BitCast(kU16, hn::ShiftRight<16>(even)));
}

// high + (first + second) / 2^16, halves up.
HWY_INLINE U16 rounded_sum(U16 high, U16 first, U16 second) {
  const U16 low = hn::Add(first, second);
  const U16 minus_carry = hn::VecFromMask(kU16, hn::Lt(low, first));
  return hn::Sub(hn::Add(high, hn::ShiftRight<15>(low)), minus_carry);
}
#endif

}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
