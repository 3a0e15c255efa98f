// The turn on the CPU. kernel_test.cpp has the GPU's.
#include "cpu/rows.hpp"
#include "support/suite.hpp"
#include "support/turns.hpp"

using namespace cudagray;

GST_START_TEST(every_turn_of_every_size_of_pixel) {
  for (const int pixel_size : {1, 2, 3, 4, 8}) {
    check_every_turn(pixel_size,
                     [](auto& tight, PlaneShape shape, Turn turn, Layout to, auto size) {
                       Bytes result(size, kCanary);
                       turn_rows({tight.data(), std::ptrdiff_t(shape.row_bytes()), shape}, turn,
                                 {&result[to.offset], to.stride, turn.of(shape)});
                       return result;
                     });
  }
}
GST_END_TEST

static const Cases kCases("turn", kOnce, [](TCase* cases) {
  tcase_add_test(cases, every_turn_of_every_size_of_pixel);
});
