// Many crops at once, each with a result of its own.
#pragma once

#include "core/conversion.hpp"
#include "core/device.hpp"
#include "core/limits.hpp"
#include "core/thread_pool.hpp"

namespace cudagray {

struct Box {
  // A pixel of a valid one has an index of 32 bits, wherever it lies.
  static constexpr std::int64_t kFarthest = 1 << 30;

  std::int64_t image;
  std::int64_t x;
  std::int64_t y;
  std::int64_t width;
  std::int64_t height;

  // Its sides have a frame's limits, which keep sums within their bits.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE bool is_valid(std::int64_t images) const {
    return image >= 0 && image < images && x >= -kFarthest && x <= kFarthest && y >= -kFarthest &&
           y <= kFarthest && width >= 0 && width <= kLongestSide && height >= 0 &&
           height <= kLongestSide && width * height <= std::int64_t{kMostFrameBytes};
  }

  // Otherwise its result is all border.
  [[nodiscard]] CUDAGRAY_HOST_DEVICE bool shows_some_of(std::int64_t images, Extent size) const {
    return is_valid(images) && width > 0 && height > 0 && x < size.width && y < size.height &&
           x + width > 0 && y + height > 0;
  }

  [[nodiscard]] CUDAGRAY_HOST_DEVICE Rect rect() const {
    return {static_cast<int>(x), static_cast<int>(y), static_cast<int>(width),
            static_cast<int>(height)};
  }
};

// `boxes` has no stride of 0 that stands for another.
CUDAGRAY_HOST_DEVICE inline Box box_at(const Boxes& boxes, std::int64_t index) {
  const auto number = [&](int from_end) -> std::int64_t {
    const std::int64_t place = index * boxes.stride + boxes.columns - from_end;
    return boxes.number_size == 4 ? static_cast<const std::int32_t*>(boxes.numbers)[place]
                                  : static_cast<const std::int64_t*>(boxes.numbers)[place];
  };
  return {boxes.columns == 5 ? number(5) : 0, number(4), number(3), number(2), number(1)};
}

// Each box replaces the conversion's crop and place. The images are the first of their kind.
struct BoxJob {
  Conversion conversion;
  bool adds_borders;
  Boxes boxes;
  InputImage in;
  OutputPlane out;
};

void convert_boxes(const BoxJob& job, ThreadLimit threads);
// Only queues, as `queue_conversion` does.
void queue_boxes(const BoxJob& job, const Context& context, void* stream);

}  // namespace cudagray
