#include "buffer/overlay.hpp"

#include <cstring>

#include "util/format_error.hpp"
#include "util/refs.hpp"

namespace cudagray {
namespace {

constexpr int kPixelSize = 4;  // An overlay is ARGB or AYUV.

// Of pixels that are stretched over `place`, all that `shown` touches.
Rect part_under(const Rect& shown, const Rect& place, Extent pixels) {
  const auto side = [](std::size_t offset, std::size_t length, std::size_t whole,
                       std::size_t count) {
    const std::size_t begin = offset * count / whole;
    return std::pair{int(begin), int(divide_up((offset + length) * count, whole) - begin)};
  };
  const auto [x, width] = side(shown.x - place.x, shown.width, place.width, pixels.width);
  const auto [y, height] = side(shown.y - place.y, shown.height, place.height, pixels.height);
  return {x, y, width, height};
}

Ref<GstBuffer> moved_pixels(GstBuffer* pixels, Turn turn, const Rect& place, const Rect& shown) {
  GstVideoMeta* from = gst_buffer_get_video_meta(pixels);
  const Extent turned_size =
      turn.of({static_cast<int>(from->width), static_cast<int>(from->height)});
  const Rect kept = part_under(shown, place, turned_size);
  const Rect part = turn.inverse().of(kept, turned_size);
  const PlaneShape shape{kept.width, kept.height, kPixelSize};
  GstMapInfo map;
  gpointer data = nullptr;
  gint stride = 0;
  if (!gst_video_meta_map(from, 0, &map, &data, &stride, GST_MAP_READ)) {
    throw FormatError("an overlay's pixels cannot be mapped");
  }
  const InputPlane in =
      InputPlane{static_cast<const std::uint8_t*>(data), stride, shape}.cropped(part);
  auto* const memory = static_cast<std::uint8_t*>(g_malloc(shape.bytes()));
  const TurnedPlane out({memory, static_cast<std::ptrdiff_t>(shape.row_bytes()), shape}, turn);
  for (int y = 0; y < part.height; ++y) {
    for (int x = 0; x < part.width; ++x) {
      std::memcpy(out.at(x, y), in.row(y) + std::ptrdiff_t{x} * kPixelSize, kPixelSize);
    }
  }
  gst_video_meta_unmap(from, 0, &map);
  Ref<GstBuffer> turned(gst_buffer_new_wrapped(memory, shape.bytes()));
  gst_buffer_add_video_meta(turned.get(), GST_VIDEO_FRAME_FLAG_NONE, from->format, shape.width,
                            shape.height);
  return turned;
}

}  // namespace

GstVideoOverlayRectangle* moved_overlay(GstVideoOverlayRectangle* rectangle, Turn turn,
                                        const Rect& place, const Rect& shown) {
  const GstVideoOverlayFormatFlags flags = gst_video_overlay_rectangle_get_flags(rectangle);
  GstBuffer* pixels = gst_video_overlay_rectangle_get_pixels_unscaled_raw(rectangle, flags);
  const Ref<GstBuffer> turned =
      turn != Turn{} || shown != place ? moved_pixels(pixels, turn, place, shown) : nullptr;
  GstVideoOverlayRectangle* moved = gst_video_overlay_rectangle_new_raw(
      turned ? turned.get() : pixels, shown.x, shown.y, shown.width, shown.height, flags);
  gst_video_overlay_rectangle_set_global_alpha(
      moved, gst_video_overlay_rectangle_get_global_alpha(rectangle));
  return moved;
}

}  // namespace cudagray
