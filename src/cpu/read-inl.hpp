// The readers of pixel/read.hpp on whole vectors.
// Highway includes this file again for each instruction set.
#if defined(CUDAGRAY_CPU_READ_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAGRAY_CPU_READ_INL
#undef CUDAGRAY_CPU_READ_INL
#else
#define CUDAGRAY_CPU_READ_INL
#endif

#include <hwy/highway.h>

#include "pixel/formula.hpp"

#if HWY_TARGET != HWY_SCALAR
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
using ByteRow = MemoryRow<std::uint8_t>;
using WordRow = MemoryRow<std::uint16_t>;

HWY_INLINE U16 even_bytes(U8 bytes) {
  return hn::And(hn::BitCast(kU16, bytes), hn::Set(kU16, 0xff));
}
HWY_INLINE U16 odd_bytes(U8 bytes) { return hn::ShiftRight<8>(hn::BitCast(kU16, bytes)); }
HWY_INLINE U32 even_words(U16 words) {
  return hn::And(hn::BitCast(kU32, words), hn::Set(kU32, 0xffff));
}
HWY_INLINE U32 odd_words(U16 words) { return hn::ShiftRight<16>(hn::BitCast(kU32, words)); }

// The high half of each lane, from the two in turn.
HWY_INLINE U8 high_halves(U16 even, U16 odd) {
  return hn::BitCast(kU8, hn::Or(hn::ShiftRight<8>(even), hn::And(odd, hn::Set(kU16, 0xff00))));
}
HWY_INLINE U16 high_halves(U32 even, U32 odd) {
  return hn::OddEven(hn::BitCast(kU16, odd), hn::BitCast(kU16, hn::ShiftRight<16>(even)));
}

HWY_INLINE U16 load_words(ByteRow row, std::ptrdiff_t x) {
  return hn::PromoteTo(kU16, hn::LoadU(hn::Half<decltype(kU8)>(), row.bytes + x));
}
HWY_INLINE U16 load_words(WordRow row, std::ptrdiff_t x) {
  return hn::BitCast(kU16, hn::LoadU(kU8, row.bytes + 2 * x));
}

// Two pairs of neighbouring lanes, each times its two weights, added up in 32 bits. Lanes and
// weights must be below 2^15.
HWY_INLINE U32 weigh_pairs(U16 first, std::uint32_t first_weights, U16 second,
                           std::uint32_t second_weights, std::uint32_t bias) {
  auto sum = hn::Zero(kI32);
  auto rest = hn::Zero(kI32);
  sum = hn::ReorderWidenMulAccumulate(kI32, hn::BitCast(kI16, first),
                                      hn::BitCast(kI16, hn::Set(kU32, first_weights)), sum, rest);
  sum = hn::ReorderWidenMulAccumulate(kI32, hn::BitCast(kI16, second),
                                      hn::BitCast(kI16, hn::Set(kU32, second_weights)), sum, rest);
  // The bias comes last: until this step, a lane need not be one pair, and on NEON it is not.
  return hn::Add(hn::BitCast(kU32, hn::RearrangeToOddPlusEven(sum, rest)), hn::Set(kU32, bias));
}

// ---- Readers that give a vector of bytes ----

HWY_INLINE U8 read(const ByteReader& /*reader*/, const ByteRow* rows, int x, int /*y*/) {
  return hn::LoadU(kU8, rows[0].bytes + x);
}

// Grey in each lane's high byte. Weights that add up to 2^15, or one more, split at 7 bits into two
// sums that 16 bits hold exactly.
HWY_INLINE U16 weigh(U16 first, U16 second, U16 third, const std::uint16_t* w, std::uint32_t bias) {
  auto high = hn::Set(kU16, bias >> 7);
  auto low = hn::Zero(kU16);
  high = hn::Add(high, hn::Mul(first, hn::Set(kU16, w[0] >> 7)));
  high = hn::Add(high, hn::Mul(second, hn::Set(kU16, w[1] >> 7)));
  high = hn::Add(high, hn::Mul(third, hn::Set(kU16, w[2] >> 7)));
  low = hn::Add(low, hn::Mul(first, hn::Set(kU16, w[0] & 127)));
  low = hn::Add(low, hn::Mul(second, hn::Set(kU16, w[1] & 127)));
  low = hn::Add(low, hn::Mul(third, hn::Set(kU16, w[2] & 127)));
  return hn::Add(high, hn::ShiftRight<7>(low));
}

HWY_INLINE U8 weigh(U8 first, U8 second, U8 third, const std::uint16_t* w, std::uint32_t bias) {
  return high_halves(weigh(even_bytes(first), even_bytes(second), even_bytes(third), w, bias),
                     weigh(odd_bytes(first), odd_bytes(second), odd_bytes(third), w, bias));
}

HWY_INLINE U8 read(const RgbReader<std::uint8_t, 3>& reader, const ByteRow* rows, int x,
                   int /*y*/) {
  U8 first, second, third;
  hn::LoadInterleaved3(kU8, rows[0].bytes + 3L * x, first, second, third);
  return weigh(first, second, third, reader.weights, reader.bias);
}

HWY_INLINE U8 read(const RgbReader<std::uint8_t, 1, 3>& reader, const ByteRow* rows, int x,
                   int /*y*/) {
  return weigh(hn::LoadU(kU8, rows[0].bytes + x), hn::LoadU(kU8, rows[1].bytes + x),
               hn::LoadU(kU8, rows[2].bytes + x), reader.weights, reader.bias);
}

// Grey in every other lane. A pixel fills 32 bits, so two pairwise multiply-adds sum it.
HWY_INLINE U16 weigh_whole_pixels(const RgbReader<std::uint8_t, 4>& reader,
                                  const std::uint8_t* in) {
  const U8 pixels = hn::LoadU(kU8, in);
  const std::uint16_t* w = reader.weights;
  return hn::BitCast(kU16, hn::ShiftRight<kWeightBits>(
                               weigh_pairs(even_bytes(pixels), w[0] | w[2] << 16, odd_bytes(pixels),
                                           w[1] | w[3] << 16, reader.bias)));
}

HWY_INLINE U8 read(const RgbReader<std::uint8_t, 4>& reader, const ByteRow* rows, int x,
                   int /*y*/) {
  const std::uint8_t* in = rows[0].bytes + 4L * x;
  const std::size_t step = hn::Lanes(kU8);
  const U16 lower =
      hn::ConcatEven(kU16, weigh_whole_pixels(reader, in + step), weigh_whole_pixels(reader, in));
  const U16 upper = hn::ConcatEven(kU16, weigh_whole_pixels(reader, in + 3 * step),
                                   weigh_whole_pixels(reader, in + 2 * step));
  return hn::ConcatEven(kU8, hn::BitCast(kU8, upper), hn::BitCast(kU8, lower));
}

// ---- Readers that give a vector of words, and so half as many values ----

HWY_INLINE U16 read(const WordReader& reader, const WordRow* rows, int x, int /*y*/) {
  U16 words = load_words(rows[0], x);
  if (reader.rotation != 0) {
    const U16 factor = hn::Set(kU16, 0x10000 >> reader.rotation);
    words = hn::Or(hn::MulHigh(words, factor), hn::Mul(words, factor));
  }
  return hn::And(words, hn::Set(kU16, reader.mask));
}

HWY_INLINE U32 add_product(U32 sum, U32 samples, std::uint32_t weight) {
  return hn::Add(sum, hn::Mul(samples, hn::Set(kU32, weight)));
}

// The value in each lane's high half. A third is 21845 / 65535.
HWY_INLINE U32 normalized(U32 sum, bool divides) {
  if (!divides) {
    return hn::ShiftLeft<16 - kWeightBits>(sum);
  }
  const U32 scaled = hn::Mul(sum, hn::Set(kU32, 21845));
  return hn::Add(hn::Add(scaled, hn::ShiftRight<16>(scaled)), hn::Set(kU32, 1));
}

template <typename Reader, typename... Channels>
HWY_INLINE U16 weigh_words(const Reader& reader, Channels... channels) {
  U32 even = hn::Set(kU32, reader.bias);
  U32 odd = even;
  const std::uint16_t* weight = reader.weights;
  ((even = add_product(even, even_words(channels), *weight),
    odd = add_product(odd, odd_words(channels), *weight++)),
   ...);
  return high_halves(normalized(even, reader.divides), normalized(odd, reader.divides));
}

HWY_INLINE U16 read(const RgbReader<std::uint16_t, 4>& reader, const WordRow* rows, int x,
                    int /*y*/) {
  U16 first, second, third, fourth;
  hn::LoadInterleaved4(kU16, reinterpret_cast<const std::uint16_t*>(rows[0].bytes + 8L * x), first,
                       second, third, fourth);
  return weigh_words(reader, first, second, third, fourth);
}

HWY_INLINE U16 read(const RgbReader<std::uint16_t, 1, 3>& reader, const WordRow* rows, int x,
                    int /*y*/) {
  return weigh_words(reader, load_words(rows[0], x), load_words(rows[1], x),
                     load_words(rows[2], x));
}

// Bayer's `x` is even, so that a row's weights stay in registers.
// A load to the left and one to the right hold each pixel's own column as well: the even pixels'
// in the left's odd lanes, and the odd pixels' in the right's even lanes.
HWY_INLINE U16 read(const BayerReader<std::uint8_t>& reader, const ByteRow* rows, int x, int y) {
  const U16 left = load_words(rows[1], x - 1);
  const U16 right = load_words(rows[1], x + 1);
  const U16 vertical_left = hn::Add(load_words(rows[0], x - 1), load_words(rows[2], x - 1));
  const U16 vertical_right = hn::Add(load_words(rows[0], x + 1), load_words(rows[2], x + 1));
  // Each pixel gets two pairs of lanes. Its own sample is doubled, as its weight must be halved.
  const U16 crossed = hn::OddEven(left, right);
  const U16 even_vertical = hn::Add(vertical_left, hn::BitCast(kU16, even_words(vertical_right)));
  const U16 odd_vertical =
      hn::Add(vertical_right, hn::And(vertical_left, hn::BitCast(kU16, hn::Set(kU32, 0xffff0000))));
  const BayerTaps& even = reader.taps(0, y);
  const BayerTaps& odd = reader.taps(1, y);
  return high_halves(weigh_pairs(hn::Add(left, crossed), even.beside | even.center / 2 << 16,
                                 even_vertical, even.corner | even.vertical << 16, 0x8000),
                     weigh_pairs(hn::Add(right, crossed), odd.center / 2 | odd.beside << 16,
                                 odd_vertical, odd.vertical | odd.corner << 16, 0x8000));
}

// The sums for every other pixel from `x` on, by their `column`s: 0 to 2, or 1 to 3, from x - 1.
template <int kFirst>
HWY_INLINE U32 weigh_sites(const BayerTaps& taps, const WordRow* rows, int x) {
  const auto column = [&](int row, int index) HWY_ATTR {
    const U16 words = load_words(rows[row], x - 1 + (kFirst + index) / 2 * 2);
    return (kFirst + index) % 2 == 0 ? even_words(words) : odd_words(words);
  };
  const auto vertical = [&](int index)
                            HWY_ATTR { return hn::Add(column(0, index), column(2, index)); };
  U32 sum = add_product(hn::Set(kU32, 0x8000), column(1, 1), taps.center);
  sum = add_product(sum, hn::Add(column(1, 0), column(1, 2)), taps.beside);
  sum = add_product(sum, vertical(1), taps.vertical);
  return add_product(sum, hn::Add(vertical(0), vertical(2)), taps.corner);
}

HWY_INLINE U16 read(const BayerReader<std::uint16_t>& reader, const WordRow* rows, int x, int y) {
  return high_halves(weigh_sites<0>(reader.taps(0, y), rows, x),
                     weigh_sites<1>(reader.taps(1, y), rows, x));
}

}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif
