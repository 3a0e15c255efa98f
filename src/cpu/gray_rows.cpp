// Highway includes this file again for each instruction set.
#include "cpu/gray_rows.hpp"

#include <algorithm>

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

template <int kPixelSize>
void convert_singly(const std::uint8_t* in, std::uint8_t* out, int width, const Weights& weights) {
  for (int x = 0; x < width; ++x, in += kPixelSize) {
    std::uint32_t sum = weights.bias;
    for (int byte = 0; byte < kPixelSize; ++byte) {
      sum += weights.of_byte[byte] * in[byte];
    }
    out[x] = static_cast<std::uint8_t>(sum >> kWeightBits);
  }
}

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

// Converts kRows rows, `spacing` apart, side by side. Memory sets the pace, and one core reads it
// faster in several places at once.
template <int kPixelSize, int kRows>
HWY_INLINE void convert_abreast(InputPlane in, OutputPlane out, int y, int spacing, int width,
                                const Weights& weights) {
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
      hn::StoreU(
          kPixelSize == 3 ? gray_of_3_bytes(pixels, weights) : gray_of_4_bytes(pixels, weights),
          kU8, gray);
    }
  }
}
#endif

template <int kPixelSize>
HWY_INLINE void convert_rows_of(InputPlane in, OutputPlane out, FrameShape shape,
                                const Weights& weights) {
#if HWY_TARGET != HWY_SCALAR
  if (shape.width >= static_cast<int>(hn::Lanes(kU8))) {
    constexpr int kAbreast = 4;
    const int spacing = shape.height / kAbreast;
    for (int y = 0; y < spacing; ++y) {
      convert_abreast<kPixelSize, kAbreast>(in, out, y, spacing, shape.width, weights);
    }
    for (int y = spacing * kAbreast; y < shape.height; ++y) {
      convert_abreast<kPixelSize, 1>(in, out, y, 0, shape.width, weights);
    }
    return;
  }
#endif
  for (int y = 0; y < shape.height; ++y) {
    convert_singly<kPixelSize>(in.row(y), out.row(y), shape.width, weights);
  }
}

// The weights come by value, or every store could alias them and force a reload.
void convert_rows(InputPlane in, OutputPlane out, FrameShape shape, Weights weights) {
  if (shape.pixel_size == 3) {
    convert_rows_of<3>(in, out, shape, weights);
  } else {
    convert_rows_of<4>(in, out, shape, weights);
  }
}

}  // namespace
}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudagray {

HWY_EXPORT(convert_rows);

void convert_rows(InputPlane in, OutputPlane out, FrameShape shape, const Weights& weights) {
  HWY_DYNAMIC_DISPATCH(convert_rows)(in, out, shape, weights);
}

}  // namespace cudagray
#endif
