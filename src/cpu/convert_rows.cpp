// The steps of pixel/ on whole vectors. Highway includes this file again for each instruction set.
#include "cpu/rows.hpp"
#include "pixel/formula.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert_rows.cpp"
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
HWY_INLINE U16 weigh(U16 first, U16 second, U16 third, const RgbReader<3>& reader) {
  auto high = hn::Set(kU16, reader.bias >> 7);
  auto low = hn::Zero(kU16);
  const std::uint16_t* w = reader.weights;
  high = hn::Add(high, hn::Mul(first, hn::Set(kU16, w[0] >> 7)));
  high = hn::Add(high, hn::Mul(second, hn::Set(kU16, w[1] >> 7)));
  high = hn::Add(high, hn::Mul(third, hn::Set(kU16, w[2] >> 7)));
  low = hn::Add(low, hn::Mul(first, hn::Set(kU16, w[0] & 127)));
  low = hn::Add(low, hn::Mul(second, hn::Set(kU16, w[1] & 127)));
  low = hn::Add(low, hn::Mul(third, hn::Set(kU16, w[2] & 127)));
  return hn::Add(high, hn::ShiftRight<7>(low));
}

HWY_INLINE U8 read(const std::uint8_t* in, const RgbReader<3>& reader) {
  U8 first, second, third;
  hn::LoadInterleaved3(kU8, in, first, second, third);
  const U16 even = weigh(even_bytes(first), even_bytes(second), even_bytes(third), reader);
  const U16 odd = weigh(odd_bytes(first), odd_bytes(second), odd_bytes(third), reader);
  return hn::BitCast(kU8, hn::Or(hn::ShiftRight<8>(even), hn::And(odd, hn::Set(kU16, 0xff00))));
}

// Grey in every other lane. A pixel fills 32 bits, so two pairwise multiply-adds sum it.
HWY_INLINE U16 weigh_whole_pixels(const std::uint8_t* in, const RgbReader<4>& reader) {
  const U8 pixels = hn::LoadU(kU8, in);
  const std::uint16_t* w = reader.weights;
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
                hn::Set(kI32, static_cast<std::int32_t>(reader.bias)));
  return hn::BitCast(kU16, hn::ShiftRight<kWeightBits>(sum));
}

HWY_INLINE U8 read(const std::uint8_t* in, const RgbReader<4>& reader) {
  const std::size_t step = hn::Lanes(kU8);
  const U16 lower =
      hn::ConcatEven(kU16, weigh_whole_pixels(in + step, reader), weigh_whole_pixels(in, reader));
  const U16 upper = hn::ConcatEven(kU16, weigh_whole_pixels(in + 3 * step, reader),
                                   weigh_whole_pixels(in + 2 * step, reader));
  return hn::ConcatEven(kU8, hn::BitCast(kU8, upper), hn::BitCast(kU8, lower));
}

HWY_INLINE U8 read(const std::uint8_t* in, const LumaReader<1>& /*reader*/) {
  return hn::LoadU(kU8, in);
}

HWY_INLINE U16 read_words(const std::uint8_t* in, const LumaReader<2>& reader) {
  const U16 words = hn::BitCast(kU16, hn::LoadU(kU8, in));
  return hn::And(hn::ShiftLeftSame(words, reader.shift), hn::Set(kU16, reader.mask));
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

HWY_INLINE U8 level(U8 values, SameLevels /*levels*/) { return values; }

HWY_INLINE U8 level(U8 values, const Levels& levels) {
  const U16 pairs = hn::BitCast(kU16, values);
  const U8 even = stretch(hn::ShiftLeft<8>(pairs), levels);
  const U8 odd = stretch(hn::And(pairs, hn::Set(kU16, 0xff00)), levels);
  return hn::Or(even, hn::BitCast(kU8, hn::ShiftLeft<8>(hn::BitCast(kU16, odd))));
}

template <typename Steps>
HWY_INLINE U8 gray_vector(const std::uint8_t* in, const Steps& steps) {
  return level(read(in, steps.read), steps.level);
}

// Words take two vectors, and become bytes only once they are levelled.
HWY_INLINE U8 gray_vector(const std::uint8_t* in, const Steps<LumaReader<2>, Levels>& steps) {
  return hn::ConcatEven(kU8, stretch(read_words(in + hn::Lanes(kU8), steps.read), steps.level),
                        stretch(read_words(in, steps.read), steps.level));
}

// Converts kRows rows, `spacing` apart, side by side. Memory sets the pace, and one core reads it
// faster in several places at once.
template <int kRows, typename Steps>
HWY_INLINE void convert_abreast(InputPlane in, OutputPlane out, int y, int spacing,
                                const Steps& steps) {
  constexpr int kPixelSize = Steps::kPixelSize;
  constexpr int kCacheLine = 64;
  constexpr int kPrefetchPixels = 512;
  const int step = static_cast<int>(hn::Lanes(kU8));
  const int width = out.shape.width;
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
      hn::StoreU(gray_vector(pixels, steps), kU8, gray);
    }
  }
}
#endif

// The steps are a copy, or every store could alias them and force a reload.
template <typename Steps>
HWY_NOINLINE void convert_with(InputPlane in, OutputPlane out, const Steps& shared_steps) {
  const Steps steps = shared_steps;
  const PlaneShape shape = out.shape;
#if HWY_TARGET != HWY_SCALAR
  if (shape.width >= static_cast<int>(hn::Lanes(kU8))) {
    constexpr int kAbreast = 4;
    const int spacing = shape.height / kAbreast;
    for (int y = 0; y < spacing; ++y) {
      convert_abreast<kAbreast>(in, out, y, spacing, steps);
    }
    for (int y = spacing * kAbreast; y < shape.height; ++y) {
      convert_abreast<1>(in, out, y, 0, steps);
    }
    return;
  }
#endif
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      steps(in.row(y), out.row(y), x);
    }
  }
}

void convert_rows(const Conversion& conversion, InputPlane in, OutputPlane out, RowRange band) {
  const auto convert = [&](const auto& steps) HWY_ATTR {
    convert_with(in.part(conversion.input_rows(band)), out.part(band), steps);
  };
  std::visit(convert, formula_for(conversion));
}

}  // namespace
}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudagray {

HWY_EXPORT(convert_rows);

void convert_rows(const Conversion& conversion, InputPlane in, OutputPlane out, RowRange band) {
  HWY_DYNAMIC_DISPATCH(convert_rows)(conversion, in, out, band);
}

}  // namespace cudagray
#endif
