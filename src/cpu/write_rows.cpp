// pixel/turn.hpp and pixel/write.hpp, mostly in plain loops that the compiler makes vectors of.
// Highway includes this file again for each instruction set.
#include <bit>

#include "cpu/rows.hpp"
#include "pixel/write.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/write_rows.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr bool kHasFma = HWY_ARCH_X86 ? HWY_TARGET <= HWY_AVX2 : HWY_ARCH_ARM_A64;

// A quarter turn of as many whole squares as there are, each a vector of 16 bytes wide. Returns the
// size that they cover.
template <typename Gray>
Extent turn_squares([[maybe_unused]] InputPlane gray, [[maybe_unused]] TurnedPlane out) {
#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
  constexpr int kSide = 16 / sizeof(Gray);
  constexpr int kRounds = std::countr_zero(unsigned{kSide});
  const hn::Full128<Gray> samples;
  const hn::Full128<std::uint8_t> bytes;
  const Extent covered{gray.shape.width & -kSide, gray.shape.height & -kSide};
  const int last = out.down < 0 ? kSide - 1 : 0;  // The row that comes first in memory.
  for (int left = 0; left < covered.width; left += kSide) {
    for (int x = left; x < left + kSide; ++x) {
      hwy::Prefetch(out.at(x + 2 * kSide, 0));
    }
    for (int top = 0; top < covered.height; top += kSide) {
      hn::Vec<decltype(samples)> rows[kSide];
      HWY_UNROLL(16)
      for (int y = 0; y < kSide; ++y) {
        rows[y] =
            hn::LoadU(samples, reinterpret_cast<const Gray*>(gray.row(top + (y ^ last))) + left);
      }
      // Each round moves a bit of a sample's row into its column, and one of that into its row.
      HWY_UNROLL(4)
      for (int round = 0; round < kRounds; ++round) {
        const std::array before = std::to_array(rows);
        HWY_UNROLL(8)
        for (int y = 0; y < kSide / 2; ++y) {
          rows[2L * y] = hn::InterleaveLower(samples, before[y], before[y + kSide / 2]);
          rows[2L * y + 1] = hn::InterleaveUpper(samples, before[y], before[y + kSide / 2]);
        }
      }
      HWY_UNROLL(16)
      for (int x = 0; x < kSide; ++x) {
        hn::StoreU(hn::BitCast(bytes, rows[x]), bytes, out.at(left + x, top + last));
      }
    }
  }
  return covered;
#else
  return {};
#endif
}

template <typename Gray>
HWY_INLINE void write_samples(InputPlane gray, TurnedPlane out, auto sample_of) {
  constexpr std::ptrdiff_t kSize = sizeof sample_of(Gray());
  const auto write = [&](const std::uint8_t* from, std::uint8_t* to) HWY_ATTR {
    const auto sample = sample_of(*reinterpret_cast<const Gray*>(from));
    std::memcpy(to, &sample, kSize);
  };
  const std::ptrdiff_t width = gray.shape.height > 0 ? gray.shape.width : 0;
  if (std::abs(out.across) != kSize) {  // A quarter turn fills each cache line in one go.
    for (std::ptrdiff_t x = 0; x < width; ++x) {
      const std::uint8_t* from = gray.data + x * sizeof(Gray);
      std::uint8_t* to = out.data + x * out.across;
      hwy::Prefetch(to + 16L * out.across);
      HWY_UNROLL(4)
      for (int y = 0; y < gray.shape.height; ++y, from += gray.stride, to += out.down) {
        write(from, to);
      }
    }
    return;
  }
  for (int y = 0; y < gray.shape.height; ++y) {
    const std::uint8_t* HWY_RESTRICT from = gray.row(y);
    std::uint8_t* HWY_RESTRICT to = out.at(0, y);
    if (out.across > 0) {
      for (std::ptrdiff_t x = 0; x < width; ++x) {
        write(from + x * sizeof(Gray), to + x * kSize);
      }
    } else {
      to -= (width - 1) * kSize;
      from += (width - 1) * sizeof(Gray);
      for (std::ptrdiff_t x = 0; x < width; ++x) {
        write(from - x * sizeof(Gray), to + x * kSize);
      }
    }
  }
}

template <typename Gray>
void write_gray(InputPlane gray, TurnedPlane out, PixelWriter writer) {
  if (writer.float_size == 4) {
    write_samples<Gray>(gray, out,
                        [=](Gray value) HWY_ATTR { return writer.to_float<kHasFma>(value); });
  } else if (writer.float_size == 2) {
    write_samples<Gray>(gray, out, [=](Gray value) HWY_ATTR {
      return to_float16(writer.to_float<kHasFma>(value));
    });
  } else {
    const auto [width, height] = gray.shape.extent();
    const Extent done =
        std::abs(out.down) == sizeof(Gray) ? turn_squares<Gray>(gray, out) : Extent{};
    for (const Rect& rest : {Rect{done.width, 0, width - done.width, done.height},
                             {0, done.height, width, height - done.height}}) {
      write_samples<Gray>(gray.cropped(rest), out.from(rest.x, rest.y),
                          [](Gray value) HWY_ATTR { return value; });
    }
  }
}

void write_rows(InputPlane gray, TurnedPlane out, const PixelWriter& writer) {
  (writer.in_words ? write_gray<std::uint16_t> : write_gray<std::uint8_t>)(gray, out, writer);
}

}  // namespace
}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudagray {

HWY_EXPORT(write_rows);

void write_rows(InputPlane gray, TurnedPlane out, const PixelWriter& writer) {
  HWY_DYNAMIC_DISPATCH(write_rows)(gray, out, writer);
}

}  // namespace cudagray
#endif
