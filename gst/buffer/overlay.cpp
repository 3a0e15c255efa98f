#include "buffer/overlay.hpp"

#include <cstring>

#include "util/format_error.hpp"
#include "util/refs.hpp"

namespace cudagray {
namespace {

constexpr int kPixelSize = 4;  // An overlay is ARGB or AYUV.

Ref<GstBuffer> turned_pixels(GstBuffer* pixels, Turn turn) {
  GstVideoMeta* from = gst_buffer_get_video_meta(pixels);
  const Extent size{static_cast<int>(from->width), static_cast<int>(from->height)};
  const PlaneShape shape{turn.of(size).width, turn.of(size).height, kPixelSize};
  GstMapInfo map;
  gpointer data = nullptr;
  gint stride = 0;
  if (!gst_video_meta_map(from, 0, &map, &data, &stride, GST_MAP_READ)) {
    throw FormatError("an overlay's pixels cannot be mapped");
  }
  const InputPlane in{static_cast<const std::uint8_t*>(data), stride, {}};
  auto* const memory = static_cast<std::uint8_t*>(g_malloc(shape.bytes()));
  const TurnedPlane out({memory, static_cast<std::ptrdiff_t>(shape.row_bytes()), shape}, turn);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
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
                                        const Rect& place) {
  const GstVideoOverlayFormatFlags flags = gst_video_overlay_rectangle_get_flags(rectangle);
  GstBuffer* pixels = gst_video_overlay_rectangle_get_pixels_unscaled_raw(rectangle, flags);
  const Ref<GstBuffer> turned = turn != Turn{} ? turned_pixels(pixels, turn) : nullptr;
  GstVideoOverlayRectangle* moved = gst_video_overlay_rectangle_new_raw(
      turned ? turned.get() : pixels, place.x, place.y, std::max(place.width, 1),
      std::max(place.height, 1), flags);
  gst_video_overlay_rectangle_set_global_alpha(
      moved, gst_video_overlay_rectangle_get_global_alpha(rectangle));
  return moved;
}

}  // namespace cudagray
