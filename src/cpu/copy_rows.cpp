// Highway includes this file again for each instruction set.
#include <cstring>

#include "cpu/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy_rows.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Whole cache lines go past the cache: a plain store would first read the line it replaces.
void copy_rows(InputPlane from, OutputPlane to) {
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kPrefetchBytes = 4096;
  const hn::CappedTag<std::uint8_t, kLine> tag;
  const std::size_t size = from.shape.row_bytes();
  for (int y = 0; y < from.shape.height; ++y) {
    const std::uint8_t* in = from.row(y);
    std::uint8_t* out = to.row(y);
    std::size_t done = std::min(-reinterpret_cast<std::uintptr_t>(out) % kLine, size);
    std::memcpy(out, in, done);
    for (; done + kLine <= size; done += kLine) {
      hwy::Prefetch(in + done + kPrefetchBytes);
      for (std::size_t x = done; x < done + kLine; x += hn::Lanes(tag)) {
        hn::Stream(hn::LoadU(tag, in + x), tag, out + x);
      }
    }
    std::memcpy(out + done, in + done, size - done);
  }
  hwy::FlushStream();
}

}  // namespace
}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudagray {

HWY_EXPORT(copy_rows);

void copy_rows(InputPlane from, OutputPlane to) { HWY_DYNAMIC_DISPATCH(copy_rows)(from, to); }

}  // namespace cudagray
#endif
