// Highway includes this file again for each instruction set.
#include "cpu/copy_rows.hpp"

#include <cstring>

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

// An ordinary store would first read the line that it is about to replace.
void copy_rows_past_cache(InputPlane from, OutputPlane to, FrameShape shape) {
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kPrefetchBytes = 4096;
  const hn::CappedTag<std::uint8_t, kLine> tag;
  const std::size_t whole = shape.row_bytes() / kLine * kLine;
  for (int y = 0; y < shape.height; ++y) {
    const std::uint8_t* in = from.row(y);
    std::uint8_t* out = to.row(y);
    for (std::size_t line = 0; line < whole; line += kLine) {
      hwy::Prefetch(in + line + kPrefetchBytes);
      for (std::size_t x = line; x < line + kLine; x += hn::Lanes(tag)) {
        hn::Stream(hn::LoadU(tag, in + x), tag, out + x);
      }
    }
    std::memcpy(out + whole, in + whole, shape.row_bytes() - whole);
  }
  hwy::FlushStream();
}

}  // namespace
}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudagray {

HWY_EXPORT(copy_rows_past_cache);

void copy_rows_past_cache(InputPlane from, OutputPlane to, FrameShape shape) {
  HWY_DYNAMIC_DISPATCH(copy_rows_past_cache)(from, to, shape);
}

void copy_rows(InputPlane from, OutputPlane to, FrameShape shape) {
  for (int y = 0; y < shape.height; ++y) {
    std::memcpy(to.row(y), from.row(y), shape.row_bytes());
  }
}

}  // namespace cudagray
#endif
