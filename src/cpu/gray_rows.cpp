// Highway includes this file again for each instruction set.
#include "cpu/gray_rows.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gray_rows.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
constexpr hn::ScalableTag<std::uint8_t> kU8;
constexpr hn::ScalableTag<std::uint16_t> kU16;
constexpr hn::ScalableTag<std::int16_t> kI16;
constexpr hn::ScalableTag<std::int32_t> kI32;
using U8 = hn::Vec<decltype(kU8)>;
using U16 = hn::Vec<decltype(kU16)>;

HWY_INLINE U16 even_bytes(U8 bytes) {
  return hn::And(hn::BitCast(kU16, bytes), hn::Set(kU16, 0xff));
}
HWY_INLINE U16 odd_bytes(U8 bytes) { return hn::ShiftRight<8>(hn::BitCast(kU16, bytes)); }

// Grey in each lane's high byte. Weights that add up to 2^15, or one more, split at 7 bits into two
// sums that 16 bits hold exactly.
HWY_INLINE U16 weigh(U16 first, U16 second, U16 third, const Weights& weights) {
  auto high = hn::Set(kU16, weights.bias >> 7);
  auto low = hn::Zero(kU16);
  const std::uint16_t* w = weights.of_byte;
  high = hn::Add(high, hn::Mul(first, hn::Set(kU16, w[0] >> 7)));
  high = hn::Add(high, hn::Mul(second, hn::Set(kU16, w[1] >> 7)));
  high = hn::Add(high, hn::Mul(third, hn::Set(kU16, w[2] >> 7)));
  low = hn::Add(low, hn::Mul(first, hn::Set(kU16, w[0] & 127)));
  low = hn::Add(low, hn::Mul(second, hn::Set(kU16, w[1] & 127)));
  low = hn::Add(low, hn::Mul(third, hn::Set(kU16, w[2] & 127)));
  return hn::Add(high, hn::ShiftRight<7>(low));
}

HWY_INLINE U8 gray_of_3_bytes(const std::uint8_t* in, const Weights& weights) {
  U8 first, second, third;
  hn::LoadInterleaved3(kU8, in, first, second, third);
  const U16 even = weigh(even_bytes(first), even_bytes(second), even_bytes(third), weights);
  const U16 odd = weigh(odd_bytes(first), odd_bytes(second), odd_bytes(third), weights);
  return hn::BitCast(kU8, hn::Or(hn::ShiftRight<8>(even), hn::And(odd, hn::Set(kU16, 0xff00))));
}

// Grey in every other lane. A pixel fills 32 bits, so two pairwise multiply-adds sum it.
HWY_INLINE U16 weigh_whole_pixels(const std::uint8_t* in, const Weights& weights) {
  const U8 pixels = hn::LoadU(kU8, in);
  const std::uint16_t* w = weights.of_byte;
  auto sum = hn::Zero(kI32);
  auto rest = hn::Zero(kI32);
  sum =
      hn::ReorderWidenMulAccumulate(kI32, hn::BitCast(kI16, even_bytes(pixels)),
                                    hn::BitCast(kI16, hn::Set(kI32, w[0] | w[2] << 16)), sum, rest);
  sum =
      hn::ReorderWidenMulAccumulate(kI32, hn::BitCast(kI16, odd_bytes(pixels)),
                                    hn::BitCast(kI16, hn::Set(kI32, w[1] | w[3] << 16)), sum, rest);
  // The bias comes last: until this step, a lane need not be one pixel, and on NEON it is not.
  sum = hn::Add(hn::RearrangeToOddPlusEven(sum, rest),
                hn::Set(kI32, static_cast<std::int32_t>(weights.bias)));
  return hn::BitCast(kU16, hn::ShiftRight<kWeightBits>(sum));
}

HWY_INLINE U8 gray_of_4_bytes(const std::uint8_t* in, const Weights& weights) {
  const std::size_t step = hn::Lanes(kU8);
  const U16 lower =
      hn::ConcatEven(kU16, weigh_whole_pixels(in + step, weights), weigh_whole_pixels(in, weights));
  const U16 upper = hn::ConcatEven(kU16, weigh_whole_pixels(in + 3 * step, weights),
                                   weigh_whole_pixels(in + 2 * step, weights));
  return hn::ConcatEven(kU8, hn::BitCast(kU8, upper), hn::BitCast(kU8, lower));
}

// Grey in each lane's low byte. The multiply drops 16 bits, which cannot change the rounding.
HWY_INLINE U8 stretch(U16 luma, const Levels& levels) {
  constexpr int kBitsLeft = kGainBits - 16;
  const U16 above_black =
      hn::SaturatedSub(hn::Min(luma, hn::Set(kU16, levels.white)), hn::Set(kU16, levels.black));
  const U16 scaled = hn::MulHigh(above_black, hn::Set(kU16, levels.gain));
  return hn::BitCast(
      kU8, hn::ShiftRight<kBitsLeft>(hn::Add(scaled, hn::Set(kU16, 1 << (kBitsLeft - 1)))));
}

HWY_INLINE U8 gray_of_1_byte(const std::uint8_t* in, const Levels& levels) {
  const U16 pairs = hn::BitCast(kU16, hn::LoadU(kU8, in));
  const U8 even = stretch(hn::ShiftLeft<8>(pairs), levels);
  const U8 odd = stretch(hn::And(pairs, hn::Set(kU16, 0xff00)), levels);
  return hn::Or(even, hn::BitCast(kU8, hn::ShiftLeft<8>(hn::BitCast(kU16, odd))));
}

HWY_INLINE U16 luma_of_words(const std::uint8_t* in, const Levels& levels) {
  const U16 words = hn::BitCast(kU16, hn::LoadU(kU8, in));
  return hn::And(hn::ShiftLeftSame(words, levels.shift), hn::Set(kU16, levels.mask));
}

HWY_INLINE U8 gray_of_2_bytes(const std::uint8_t* in, const Levels& levels) {
  return hn::ConcatEven(kU8, stretch(luma_of_words(in + hn::Lanes(kU8), levels), levels),
                        stretch(luma_of_words(in, levels), levels));
}

template <int kPixelSize>
HWY_INLINE U8 gray_vector(const std::uint8_t* in, const Weights& weights) {
  return kPixelSize == 3 ? gray_of_3_bytes(in, weights) : gray_of_4_bytes(in, weights);
}

template <int kPixelSize>
HWY_INLINE U8 gray_vector(const std::uint8_t* in, const Levels& levels) {
  return kPixelSize == 1 ? gray_of_1_byte(in, levels) : gray_of_2_bytes(in, levels);
}

// Converts kRows rows, `spacing` apart, side by side. Memory sets the pace, and one core reads it
// faster in several places at once.
template <int kPixelSize, int kRows>
HWY_INLINE void convert_abreast(InputPlane in, OutputPlane out, int y, int spacing, int width,
                                const FormulaOf<kPixelSize>& formula) {
  constexpr int kCacheLine = 64;
  constexpr int kPrefetchPixels = 512;
  const int step = static_cast<int>(hn::Lanes(kU8));
  for (int left = width; left > 0; left -= step) {
    // The last vector overlaps the one before, so that it ends with the row.
    const std::size_t x = width - std::max(left, step);
    for (int row = 0; row < kRows; ++row) {
      const std::uint8_t* pixels = in.row(y + row * spacing) + x * kPixelSize;
      std::uint8_t* gray = out.row(y + row * spacing) + x;
      for (int byte = 0; byte < step * kPixelSize; byte += kCacheLine) {
        hwy::Prefetch(pixels + (kPrefetchPixels * kPixelSize + byte));
      }
      hwy::Prefetch(gray + kPrefetchPixels);
      hn::StoreU(gray_vector<kPixelSize>(pixels, formula), kU8, gray);
    }
  }
}
#endif

template <int kPixelSize>
void convert_rows_of(InputPlane in, OutputPlane out, FrameShape shape, const Formula& any) {
  // A copy, or every store could alias it and force a reload.
  const auto formula = std::get<FormulaOf<kPixelSize>>(any);
#if HWY_TARGET != HWY_SCALAR
  if (shape.width >= static_cast<int>(hn::Lanes(kU8))) {
    constexpr int kAbreast = 4;
    const int spacing = shape.height / kAbreast;
    for (int y = 0; y < spacing; ++y) {
      convert_abreast<kPixelSize, kAbreast>(in, out, y, spacing, shape.width, formula);
    }
    for (int y = spacing * kAbreast; y < shape.height; ++y) {
      convert_abreast<kPixelSize, 1>(in, out, y, 0, shape.width, formula);
    }
    return;
  }
#endif
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      out.row(y)[x] = static_cast<std::uint8_t>(gray_of<kPixelSize>(in.row(y), x, formula));
    }
  }
}

void convert_rows(InputPlane in, OutputPlane out, FrameShape shape, const Formula& formula) {
  constexpr std::array kByPixelSize = {convert_rows_of<1>, convert_rows_of<2>, convert_rows_of<3>,
                                       convert_rows_of<4>};
  kByPixelSize[shape.pixel_size - 1](in, out, shape, formula);
}

}  // namespace
}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudagray {

HWY_EXPORT(convert_rows);

void convert_rows(InputPlane in, OutputPlane out, FrameShape shape, const Formula& formula) {
  HWY_DYNAMIC_DISPATCH(convert_rows)(in, out, shape, formula);
}

}  // namespace cudagray
#endif
