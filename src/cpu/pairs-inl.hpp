// Scaling of 8-bit grey in lanes of 16 bits: down the columns, and then along them in pairs.
// The loops run on to the end of their last vector.
// Highway includes this file again for each instruction set.
#if defined(CUDAGRAY_CPU_PAIRS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAGRAY_CPU_PAIRS_INL
#undef CUDAGRAY_CPU_PAIRS_INL
#else
#define CUDAGRAY_CPU_PAIRS_INL
#endif

#include <hwy/highway.h>

#include "cpu/scale-inl.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {

// A column's weights may add up to so much.
constexpr std::uint32_t kMostShortWeight = UINT16_MAX / 255;
// Pairs are multiplied as signed numbers, so each column's sum is kept less this.
constexpr std::uint32_t kColumnBias = 0x8000;

// `gray` holds the rows `part` of a span, whose first row starts the sums afresh. With two digits,
// the weights' low bits have sums of their own, in the next line.
template <int kDigits>
void add_to_short_columns(InputPlane gray, const Span& span, RowRange part, int low_bits,
                          std::uint16_t* columns, std::size_t line_size) {
  const hn::Rebind<std::uint8_t, decltype(kU16)> samples;
  const int last = part.count() - 1;
  const bool starts = part.begin == span.begin;
  const auto digits_of = [&](std::uint32_t weight) {
    return std::array{weight >> low_bits, weight & ((1U << low_bits) - 1)};
  };
  const auto of_first = digits_of(span.weight(part.begin));
  const auto of_last = digits_of(last > 0 ? span.weight(part.end - 1) : 0);
  const auto of_inner = digits_of(span.whole);
  const auto step = static_cast<int>(hn::Lanes(kU16));
  const auto add_up = [=](auto inner_rows) HWY_ATTR {
    for (int x = 0; x < gray.shape.width; x += step) {
      const auto load = [&](int y) HWY_ATTR {
        return hn::PromoteTo(kU16, hn::LoadU(samples, gray.row(y) + x));
      };
      const U16 top = load(0);
      const U16 bottom = load(last);
      U16 inner = hn::Zero(kU16);
      for (int y = 1; y <= inner_rows; ++y) {
        inner = hn::Add(inner, load(y));
      }
      for (int digit = 0; digit < kDigits; ++digit) {
        std::uint16_t* const line = columns + digit * line_size + x;
        U16 sums = starts ? hn::Set(kU16, kColumnBias) : hn::LoadU(kU16, line);
        sums = hn::Add(sums, hn::Mul(top, hn::Set(kU16, of_first[digit])));
        sums = hn::Add(sums, hn::Mul(bottom, hn::Set(kU16, of_last[digit])));
        hn::StoreU(hn::Add(sums, hn::Mul(inner, hn::Set(kU16, of_inner[digit]))), kU16, line);
      }
    }
  };
  last < 2    ? add_up(std::integral_constant<int, 0>())
  : last == 2 ? add_up(std::integral_constant<int, 1>())
              : add_up(last - 1);
}

// Fetches rows of the input that a later batch needs, in so many steps. Spread over the arithmetic,
// most of the wait for memory is hidden.
class Prefetcher {
 public:
  Prefetcher(InputPlane rows, std::size_t steps)
      : row_(rows.data),
        stride_(rows.stride),
        row_bytes_(rows.shape.row_bytes()),
        lines_(divide_up(divide_up(row_bytes_, kCacheLine) * rows.shape.height, steps)),
        rows_left_(rows.shape.height) {}

  HWY_INLINE void step() {
    for (std::size_t line = 0; line < lines_ && rows_left_ > 0; ++line) {
      __builtin_prefetch(row_ + byte_, 0, 2);
      if ((byte_ += kCacheLine) >= row_bytes_) {
        byte_ = 0;
        row_ += stride_;
        --rows_left_;
      }
    }
  }

 private:
  static constexpr std::size_t kCacheLine = 64;

  const std::uint8_t* row_;
  std::ptrdiff_t stride_;
  std::size_t row_bytes_;
  std::size_t lines_;
  int rows_left_;
  std::size_t byte_ = 0;
};

// A vector of columns serves all the output pixels that begin in it. For each such step, the table
// has the vector's first column, then each pixel's first pair of columns, and then the weights of
// that pair and of those after it.
struct Pairs {
  int width;    // The output's.
  int outputs;  // Of a step.
  int count;    // That a pixel covers at most.
  std::uint32_t bias;

  Pairs(const Axis& across, int out_width)
      : width(out_width),
        outputs(static_cast<int>(std::min<std::size_t>(
            hn::Lanes(kI32), (hn::Lanes(kU16) - 2) * across.in_units / across.out_units + 1))),
        count(across.longest_span() / 2 + 1),
        bias(kColumnBias * across.total()) {}

  [[nodiscard]] std::size_t step_size() const { return (count + 1) * hn::Lanes(kI32); }
  [[nodiscard]] std::size_t steps() const { return divide_up(width, outputs); }
  // The first columns come last, so that the vectors are aligned.
  [[nodiscard]] std::size_t table_size() const { return steps() * (step_size() + 1); }

  void fill(const Axis& across, std::int32_t* table) const {
    std::fill_n(table, table_size(), 0);
    std::int32_t* first_column = table + steps() * step_size();
    for (int left = 0; left < width; left += outputs, table += step_size(), ++first_column) {
      *first_column = across.span(left).begin;
      for (int lane = 0; lane < std::min(outputs, width - left); ++lane) {
        const Span span = across.span(left + lane);
        table[lane] = (span.begin - *first_column) / 2;
        for (int x = span.begin, half = (x - *first_column) % 2; x < span.end; ++x, ++half) {
          table[(1 + half / 2) * hn::Lanes(kI32) + lane] |=
              static_cast<std::int32_t>(span.weight(x) << half % 2 * 16);
        }
      }
    }
  }

  // Makes `rows` of all of the memory's lines of columns. With two digits, each takes two lines.
  template <int kDigits>
  void make_rows(const Scaler& memory, int low_bits, NarrowMean mean, OutputPlane rows,
                 Prefetcher ahead) const {
    const auto loop = [*this, &memory, low_bits, mean, rows, ahead](auto pairs) HWY_ATTR {
      const std::uint16_t* const columns = memory.short_columns.get();
      const std::size_t line_size = memory.line_size;
      const std::int32_t* entry = memory.table.get();
      const std::int32_t* first_column = entry + steps() * step_size();
      const U32 start = hn::Set(kU32, mean.start + bias + (kDigits == 1 ? 0 : bias << low_bits));
      Prefetcher prefetcher = ahead;
      for (int left = 0; left < width; left += outputs, entry += step_size()) {
        const std::uint16_t* from = columns + *first_column++;
        const auto places = hn::IndicesFromVec(kI32, hn::LoadU(kI32, entry));
        const auto sums_of = [&](int line) HWY_ATTR {
          auto sum = hn::Zero(kI32);
          auto rest = hn::Zero(kI32);
          for (std::size_t pair = 0; pair < pairs; ++pair) {
            const auto all = hn::BitCast(kI32, hn::LoadU(kU16, from + line * line_size + 2 * pair));
            const auto weights = hn::LoadU(kI32, entry + (1 + pair) * hn::Lanes(kI32));
            sum = hn::ReorderWidenMulAccumulate(
                kI32, hn::BitCast(kI16, hn::TableLookupLanes(all, places)),
                hn::BitCast(kI16, weights), sum, rest);
          }
          return hn::BitCast(kU32, hn::RearrangeToOddPlusEven(sum, rest));
        };
        HWY_UNROLL(4)
        for (int y = 0; y < Scaler::kLines / kDigits; ++y) {
          const U32 sums = kDigits == 1 ? sums_of(y)
                                        : hn::Add(hn::ShiftLeftSame(sums_of(2 * y), low_bits),
                                                  sums_of(2 * y + 1));
          store_mean(hn::Add(sums, start), mean, rows.row(y) + left);
        }
        prefetcher.step();
      }
    };
    count == 2 ? loop(std::integral_constant<std::size_t, 2>()) : loop(std::size_t(count));
  }
};

}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif
