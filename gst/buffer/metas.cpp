#include "buffer/metas.hpp"

#include <algorithm>

#include "buffer/layout.hpp"

namespace cudagray {
namespace {

bool depends_on_geometry_alone(GType api) {
  static const gchar* const kGeometry[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                           GST_META_TAG_VIDEO_ORIENTATION_STR, nullptr};
  const gchar* const* tag = gst_meta_api_type_get_tags(api);
  for (; tag != nullptr && *tag != nullptr; ++tag) {
    if (!g_strv_contains(kGeometry, *tag)) {
      return false;
    }
  }
  return true;
}

void copy(GstMeta* meta, GstBuffer* in, GstBuffer* out) {
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  meta->info->transform_func(out, meta, in, _gst_meta_transform_copy, &whole);
}

// The part of an interval that a crop keeps, counted from the crop's edge.
struct Kept {
  guint begin;
  guint size;
};

Kept kept_of(gint64 begin, gint64 size, gint64 crop_begin, gint64 crop_size) {
  const gint64 first = std::clamp<gint64>(begin - crop_begin, 0, crop_size);
  const gint64 end = std::clamp<gint64>(begin + size - crop_begin, 0, crop_size);
  return {static_cast<guint>(first), static_cast<guint>(end - first)};
}

// GStreamer can do this only from 1.28, and then loses the region's parameters.
void copy_region(GstMeta* meta, GstBuffer* out, const Crop& crop) {
  const auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
  const Kept across = kept_of(region.x, region.w, crop.x, crop.width);
  const Kept down = kept_of(region.y, region.h, crop.y, crop.height);
  if (across.size == 0 || down.size == 0) {
    return;
  }
  GstVideoRegionOfInterestMeta* moved = gst_buffer_add_video_region_of_interest_meta_id(
      out, region.roi_type, across.begin, down.begin, across.size, down.size);
  moved->id = region.id;
  moved->parent_id = region.parent_id;
  for (const GList* item = region.params; item != nullptr; item = item->next) {
    gst_video_region_of_interest_meta_add_param(moved,
                                                gst_structure_copy(GST_STRUCTURE(item->data)));
  }
}

// Before 1.24.12 this meta has no tag to say that it holds positions.
void copy_overlay(GstMeta* meta, GstBuffer* out, const Crop& crop) {
  GstVideoOverlayComposition* moved = gst_video_overlay_composition_copy(
      reinterpret_cast<GstVideoOverlayCompositionMeta*>(meta)->overlay);
  for (guint i = 0; i < gst_video_overlay_composition_n_rectangles(moved); ++i) {
    GstVideoOverlayRectangle* rectangle = gst_video_overlay_composition_get_rectangle(moved, i);
    gint x = 0;
    gint y = 0;
    guint width = 0;
    guint height = 0;
    gst_video_overlay_rectangle_get_render_rectangle(rectangle, &x, &y, &width, &height);
    gst_video_overlay_rectangle_set_render_rectangle(rectangle, static_cast<gint>(x - crop.x),
                                                     static_cast<gint>(y - crop.y), width, height);
  }
  gst_buffer_add_video_overlay_composition_meta(out, moved);
  gst_video_overlay_composition_unref(moved);
}

// Before 1.28 a meta cannot be asked to move, and one in the wrong place is worse than none.
void copy_moved([[maybe_unused]] GstMeta* meta, [[maybe_unused]] GstBuffer* in,
                [[maybe_unused]] GstBuffer* out, [[maybe_unused]] const GstVideoInfo& info,
                [[maybe_unused]] const Crop& crop) {
#if GST_CHECK_VERSION(1, 28, 0)
  GstVideoInfo uncropped = info;
  if (const GstVideoMeta* frame = gst_buffer_get_video_meta(in)) {
    uncropped.width = static_cast<gint>(frame->width);
    uncropped.height = static_cast<gint>(frame->height);
  }
  const GstVideoRectangle from{static_cast<gint>(crop.x), static_cast<gint>(crop.y), info.width,
                               info.height};
  const GstVideoRectangle to{0, 0, info.width, info.height};
  GstVideoMetaTransformMatrix move;
  gst_video_meta_transform_matrix_init(&move, &uncropped, &from, &info, &to);
  meta->info->transform_func(out, meta, in, gst_video_meta_transform_matrix_get_quark(), &move);
#endif
}

}  // namespace

void carry_meta(GstMeta* meta, GstBuffer* in, GstBuffer* out, const FrameFormat& input) {
  const GType api = meta->info->api;
  const std::optional<Crop> crop = applied_crop(in, input);
  if ((crop && api == GST_VIDEO_CROP_META_API_TYPE) || meta->info->transform_func == nullptr ||
      !depends_on_geometry_alone(api)) {
    return;
  }
  const bool moves = crop && (crop->x != 0 || crop->y != 0);
  if (crop && api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
    copy_region(meta, out, *crop);
  } else if (moves && api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE) {
    copy_overlay(meta, out, *crop);
  } else if (moves && gst_meta_api_type_has_tag(
                          api, g_quark_from_static_string(GST_META_TAG_VIDEO_SIZE_STR))) {
    copy_moved(meta, in, out, input.info, *crop);
  } else {
    copy(meta, in, out);
  }
}

void copy_frame_flags(GstBuffer* in, GstBuffer* out) {
  if (GstVideoMeta* to = gst_buffer_get_video_meta(out)) {
    const GstVideoMeta* from = gst_buffer_get_video_meta(in);
    to->flags = from != nullptr ? from->flags : GST_VIDEO_FRAME_FLAG_NONE;
  }
}

}  // namespace cudagray
