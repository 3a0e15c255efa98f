// pixel/turn.hpp and pixel/write.hpp, in plain loops that the compiler makes vectors of.
// Highway includes this file again for each instruction set.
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

template <typename Gray>
HWY_INLINE void write_samples(InputPlane gray, TurnedPlane out, auto sample_of) {
  constexpr std::ptrdiff_t kSize = sizeof sample_of(Gray());
  const auto write = [&](const std::uint8_t* from, std::uint8_t* to) HWY_ATTR {
    const auto sample = sample_of(*reinterpret_cast<const Gray*>(from));
    std::memcpy(to, &sample, kSize);
  };
  const std::ptrdiff_t width = gray.shape.width;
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
    write_samples<Gray>(gray, out, [=](Gray value) HWY_ATTR { return writer.to_float(value); });
  } else if (writer.float_size == 2) {
    write_samples<Gray>(gray, out,
                        [=](Gray value) HWY_ATTR { return to_float16(writer.to_float(value)); });
  } else {
    write_samples<Gray>(gray, out, [](Gray value) HWY_ATTR { return value; });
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
