#include "support/buffers.hpp"

#include <algorithm>
#include <tuple>

#include "support/frames.hpp"
#include "support/suite.hpp"

std::string video_caps(const std::string& format, int width, int height,
                       const std::string& memory) {
  const std::string type = is_bayer(format) ? "video/x-bayer" : "video/x-raw";
  return type + memory.substr(kSystemMemory.size()) + ",framerate=30/1,format=" + format +
         ",width=" + std::to_string(width) + ",height=" + std::to_string(height);
}

Ref<GstCaps> caps_of(const std::string& text) {
  return Ref<GstCaps>(gst_caps_from_string(text.c_str()));
}

std::vector<std::string> memories_of(const GstCaps* caps) {
  std::vector<std::string> memories;
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const bool cuda =
        gst_caps_features_contains(gst_caps_get_features(caps, i), "memory:CUDAMemory");
    memories.push_back(cuda ? kCudaMemory : kSystemMemory);
  }
  memories.erase(std::unique(memories.begin(), memories.end()), memories.end());
  return memories;
}

std::vector<std::string> formats_in(const GstCaps* caps, guint structure) {
  const GValue* list = gst_structure_get_value(gst_caps_get_structure(caps, structure), "format");
  std::vector<std::string> names(gst_value_list_get_size(list));
  for (guint i = 0; i < names.size(); ++i) {
    names[i] = g_value_get_string(gst_value_list_get_value(list, i));
  }
  return names;
}

Ref<GstBuffer> buffer_of(const Bytes& bytes) {
  return Ref<GstBuffer>(bytes.empty() ? gst_buffer_new()
                                      : gst_buffer_new_memdup(bytes.data(), bytes.size()));
}

Ref<GstBuffer> default_frame(const Picture& picture, const std::string& format) {
  const std::ptrdiff_t stride = (picture.width * pixel_size(format) + 3) / 4 * 4;
  Bytes bytes = laid_out(packed(picture, format), picture.height, {0, stride});
  GstVideoInfo info;
  gst_video_info_set_format(&info, gst_video_format_from_string(format.c_str()), picture.width,
                            picture.height);
  bytes.resize(info.size, kCanary);
  return buffer_of(bytes);
}

Ref<GstBuffer> frame_with_meta(const Picture& picture, const std::string& format, Layout layout) {
  Ref<GstBuffer> buffer = buffer_of(laid_out(packed(picture, format), picture.height, layout));
  add_video_meta(buffer.get(), format, picture.width, picture.height, layout);
  return buffer;
}

GstVideoMeta* add_video_meta(GstBuffer* buffer, const std::string& format, int width, int height,
                             Layout layout) {
  gsize offsets[GST_VIDEO_MAX_PLANES] = {layout.offset};
  gint strides[GST_VIDEO_MAX_PLANES] = {gint(layout.stride)};
  return gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                        gst_video_format_from_string(format.c_str()), width, height,
                                        1, offsets, strides);
}

Ref<GstBufferPool> aligned_pool(int width, int height, guint stride) {
  Ref<GstBufferPool> pool(gst_video_buffer_pool_new());
  GstVideoAlignment alignment{};
  alignment.stride_align[0] = stride - 1;
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps_of(video_caps("GRAY8", width, height)).get(),
                                    stride * height, 0, 0);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
  gst_buffer_pool_config_set_video_alignment(config, &alignment);
  gst_buffer_pool_set_config(pool.get(), config);
  return pool;
}

void register_meta(const char* name, const gchar** tags) {
  if (gst_meta_get_info(name) == nullptr) {
    gst_meta_register_custom(name, tags, nullptr, nullptr, nullptr);
  }
}

void add_crop_meta(GstBuffer* buffer, guint x, guint y, guint width, guint height) {
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer);
  std::tie(crop->x, crop->y, crop->width, crop->height) = std::tie(x, y, width, height);
}

void add_overlay_meta(GstBuffer* buffer, OverlayPlace place) {
  const auto [x, y, width, height] = place;
  const Ref<GstBuffer> pixels = buffer_of(Bytes(4UL * 8 * 4, 255));
  gst_buffer_add_video_meta(pixels.get(), {}, GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, 8, 4);
  g_autoptr(GstVideoOverlayRectangle) label =
      gst_video_overlay_rectangle_new_raw(pixels.get(), x, y, width, height, {});
  g_autoptr(GstVideoOverlayComposition) overlay = gst_video_overlay_composition_new(label);
  gst_buffer_add_video_overlay_composition_meta(buffer, overlay);
}

OverlayPlace overlay_place_in(GstBuffer* buffer) {
  const auto* meta = gst_buffer_get_video_overlay_composition_meta(buffer);
  fail_unless(meta && gst_video_overlay_composition_n_rectangles(meta->overlay) == 1);
  OverlayPlace place;
  auto& [x, y, width, height] = place;
  gst_video_overlay_rectangle_get_render_rectangle(
      gst_video_overlay_composition_get_rectangle(meta->overlay, 0), &x, &y, &width, &height);
  return place;
}

Ref<GstBuffer> in_pieces(GstBuffer* buffer, std::vector<std::size_t> cuts) {
  Bytes bytes = bytes_of(buffer);
  cuts.push_back(bytes.size());
  Ref<GstBuffer> pieces(gst_buffer_copy(buffer));
  gst_buffer_remove_all_memory(pieces.get());
  std::size_t begin = 0;
  for (const std::size_t end : cuts) {
    gst_buffer_append_memory(pieces.get(), gst_allocator_alloc(nullptr, end - begin, nullptr));
    begin = end;
  }
  gst_buffer_fill(pieces.get(), 0, bytes.data(), bytes.size());
  return pieces;
}

Bytes bytes_of(GstBuffer* buffer) {
  Bytes bytes(gst_buffer_get_size(buffer));
  if (!bytes.empty()) {
    gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
  }
  return bytes;
}

Bytes gray_rows(GstBuffer* buffer, int width, int height) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, width, height);
  GstVideoFrame frame;
  fail_unless(gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ));
  Bytes rows;
  const auto* row = static_cast<const std::uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&frame, 0));
  for (int y = 0; y < height; ++y, row += GST_VIDEO_FRAME_PLANE_STRIDE(&frame, 0)) {
    rows.insert(rows.end(), row, row + width);
  }
  gst_video_frame_unmap(&frame);
  return rows;
}

void expect_gray(GstBuffer* buffer, const Picture& picture, const std::string& method) {
  expect_same(
      gray_rows(buffer, picture.width, picture.height), reference_gray(picture, method),
      method + " at " + std::to_string(picture.width) + "x" + std::to_string(picture.height));
}
