// The readers of pixel/read.hpp on whole vectors.
// Highway includes this file again for each instruction set.
#if defined(CUDAGRAY_CPU_READ_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAGRAY_CPU_READ_INL
#undef CUDAGRAY_CPU_READ_INL
#else
#define CUDAGRAY_CPU_READ_INL
#endif

#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"
#include "pixel/formula.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {

using ByteRow = MemoryRow<std::uint8_t>;
using WordRow = MemoryRow<std::uint16_t>;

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

// The parity of the `x` at which a row's vectors must begin, if the reader has a margin. A row's
// weights then stay in registers.
int phase_of(const auto& /*reader*/, int /*y*/) { return 0; }
inline int phase_of(const BayerReader<std::uint8_t>& reader, int y) {
  return reader.taps(0, y).corner == 0 ? 1 : 0;  // At a red or blue site.
}

// The centre, plus two differences from it, each times its weight over 2^16, rounded.
HWY_INLINE U16 add_weighted(U16 center, U16 first, U16 second, std::uint32_t first_weight,
                            std::uint32_t second_weight) {
  const auto high_half = [](U16 difference, std::uint32_t weight) HWY_ATTR {
    return hn::BitCast(
        kU16, hn::MulHigh(hn::BitCast(kI16, difference), hn::BitCast(kI16, hn::Set(kU16, weight))));
  };
  const U16 high = hn::Add(high_half(first, first_weight), high_half(second, second_weight));
  return hn::Add(center, rounded_sum(high, hn::Mul(first, hn::Set(kU16, first_weight)),
                                     hn::Mul(second, hn::Set(kU16, second_weight))));
}

// Even pixels are red or blue, and odd ones green. Columns count from the first of them.
HWY_INLINE U8 read(const BayerReader<std::uint8_t>& reader, const ByteRow* rows, int x, int y) {
  const auto at = [&](int row, int column) HWY_ATTR {
    const U8 bytes = hn::LoadU(kU8, rows[row].bytes + x + (column < 1 ? -1 : 1));
    return column % 2 != 0 ? even_bytes(bytes) : odd_bytes(bytes);
  };
  const auto vertical = [&](int column) HWY_ATTR { return hn::Add(at(0, column), at(2, column)); };
  const BayerTaps& color = reader.taps(phase_of(reader, y), y);
  const BayerTaps& green = reader.taps(phase_of(reader, y) + 1, y);
  const U16 four_centers = hn::ShiftLeft<2>(at(1, 0));
  const U16 edges = hn::Add(hn::Add(at(1, -1), at(1, 1)), vertical(0));
  const U16 corners = hn::Add(vertical(-1), vertical(1));
  const U16 even = add_weighted(at(1, 0), hn::Sub(edges, four_centers),
                                hn::Sub(corners, four_centers), color.beside, color.corner);
  const U16 two_centers = hn::Add(at(1, 1), at(1, 1));
  const U16 odd = add_weighted(at(1, 1), hn::Sub(hn::Add(at(1, 0), at(1, 2)), two_centers),
                               hn::Sub(vertical(1), two_centers), green.beside, green.vertical);
  return interleaved_bytes(even, odd);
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

// `x` is even. The sums for every other pixel from `x` on, by their `column`s: 0 to 2, or 1 to 3,
// from x - 1.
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
