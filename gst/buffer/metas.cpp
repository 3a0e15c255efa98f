#include "buffer/metas.hpp"

#include <algorithm>
#include <cmath>

#include "buffer/overlay.hpp"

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

constexpr int kFarthest = G_MAXINT / 8;  // So that a turn cannot overflow.

struct Interval {
  gint64 begin;
  gint64 size;
};

// How positions along one side move: the part `from` of the input's frame is scaled to `to`.
struct Mapping {
  Interval from;
  gint64 to;

  [[nodiscard]] Interval clipped(Interval part) const {
    const auto inside = [&](gint64 at) {
      return std::clamp(at, from.begin, from.begin + from.size);
    };
    return {inside(part.begin), inside(part.begin + part.size) - inside(part.begin)};
  }

  // Every output pixel that the part touches, so that a small one does not vanish.
  [[nodiscard]] Interval operator()(Interval part) const {
    const auto moved = [&](gint64 at) {
      const double place =
          static_cast<double>((at - from.begin) * to) / static_cast<double>(from.size);
      return std::clamp<double>(place, -kFarthest, kFarthest);
    };
    const auto begin = static_cast<gint64>(std::floor(moved(part.begin)));
    const auto end = static_cast<gint64>(std::ceil(moved(part.begin + part.size)));
    return {begin, part.size > 0 ? end - begin : 0};
  }
};

Rect moved_rect(const Move& move, Interval wide, Interval tall, bool clips) {
  const Mapping across{{move.from.x, move.from.width}, move.scaled().width};
  const Mapping down{{move.from.y, move.from.height}, move.scaled().height};
  wide = across(clips ? across.clipped(wide) : wide);
  tall = down(clips ? down.clipped(tall) : tall);
  const Rect turned = move.turn.of({static_cast<int>(wide.begin), static_cast<int>(tall.begin),
                                    static_cast<int>(wide.size), static_cast<int>(tall.size)},
                                   move.scaled());
  return {move.to.x + turned.x, move.to.y + turned.y, turned.width, turned.height};
}

bool has_borders(const Move& move) { return move.to != all_of({move.out.width, move.out.height}); }

// Whether scaling alone would leave positions wrong.
bool shifts(const Move& move) {
  return move.from.x != 0 || move.from.y != 0 || move.turn != Turn{} || has_borders(move);
}

// GStreamer's own transforms lose the region's parameters, and can crop only from 1.28.
void copy_region(GstMeta* meta, GstBuffer* out, const Move& move) {
  const auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
  // What overhangs the picture would otherwise lie in a border, or before the origin.
  const bool clips = move.crops || shifts(move);
  const Rect rect = moved_rect(move, {region.x, region.w}, {region.y, region.h}, clips);
  if (move.crops && (rect.width == 0 || rect.height == 0)) {
    return;
  }
  GstVideoRegionOfInterestMeta* moved = gst_buffer_add_video_region_of_interest_meta_id(
      out, region.roi_type, rect.x, rect.y, rect.width, rect.height);
  moved->id = region.id;
  moved->parent_id = region.parent_id;
  for (const GList* item = region.params; item != nullptr; item = item->next) {
    gst_video_region_of_interest_meta_add_param(moved,
                                                gst_structure_copy(GST_STRUCTURE(item->data)));
  }
}

// Before 1.24.12 this meta has no tag to say that it holds positions.
void copy_overlay(GstMeta* meta, GstBuffer* out, const Move& move) {
  GstVideoOverlayComposition* overlay =
      reinterpret_cast<GstVideoOverlayCompositionMeta*>(meta)->overlay;
  g_autoptr(GstVideoOverlayComposition) moved = gst_video_overlay_composition_new(nullptr);
  for (guint i = 0; i < gst_video_overlay_composition_n_rectangles(overlay); ++i) {
    GstVideoOverlayRectangle* rectangle = gst_video_overlay_composition_get_rectangle(overlay, i);
    gint x = 0;
    gint y = 0;
    guint width = 0;
    guint height = 0;
    gst_video_overlay_rectangle_get_render_rectangle(rectangle, &x, &y, &width, &height);
    const Rect place = moved_rect(move, {x, width}, {y, height}, false);
    // Whoever draws it cuts it to the frame, but knows nothing of borders.
    const Rect shown = has_borders(move) ? intersection(place, move.to) : place;
    if (shown.width > 0 && shown.height > 0) {
      g_autoptr(GstVideoOverlayRectangle) own = moved_overlay(rectangle, move.turn, place, shown);
      gst_video_overlay_composition_add_rectangle(moved, own);
    }
  }
  gst_buffer_add_video_overlay_composition_meta(out, moved);
}

// By the meta's own transform. One that has none is dropped: the wrong place is worse than none.
void copy_moved(GstMeta* meta, GstBuffer* in, GstBuffer* out, const Move& move) {
  GstVideoInfo in_info = move.in;
  GstVideoInfo out_info = move.out;
  const GstVideoRectangle from{move.from.x, move.from.y, move.from.width, move.from.height};
#if GST_CHECK_VERSION(1, 28, 0)
  if (const GstVideoMeta* frame = gst_buffer_get_video_meta(in)) {
    in_info.width = static_cast<gint>(frame->width);
    in_info.height = static_cast<gint>(frame->height);
  }
  const GstVideoRectangle to{move.to.x, move.to.y, move.to.width, move.to.height};
  GstVideoMetaTransformMatrix matrix;
  gst_video_meta_transform_matrix_init(&matrix, &in_info, &from, &out_info, &to);
  if (meta->info->transform_func(out, meta, in, gst_video_meta_transform_matrix_get_quark(),
                                 &matrix)) {
    return;
  }
#endif
  if (!shifts(move)) {  // The older transform can only scale.
    in_info.width = from.w;
    in_info.height = from.h;
    GstVideoMetaTransform scale{&in_info, &out_info};
    meta->info->transform_func(out, meta, in, gst_video_meta_transform_scale_get_quark(), &scale);
  }
}

}  // namespace

void carry_meta(GstMeta* meta, GstBuffer* in, GstBuffer* out, const Move& move) {
  const GType api = meta->info->api;
  const auto has = [&](const char* tag) {
    return gst_meta_api_type_has_tag(api, g_quark_from_static_string(tag));
  };
  if ((move.crops && api == GST_VIDEO_CROP_META_API_TYPE) ||
      meta->info->transform_func == nullptr || !depends_on_geometry_alone(api)) {
    return;
  }
  const bool moves = shifts(move) || extent_of(move.from) != move.scaled();
  if ((move.crops || moves) && api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
    copy_region(meta, out, move);
  } else if (moves && api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE) {
    copy_overlay(meta, out, move);
  } else if (move.turn != Turn{} &&
             (has(GST_META_TAG_VIDEO_SIZE_STR) || has(GST_META_TAG_VIDEO_ORIENTATION_STR))) {
    return;
  } else if (moves && has(GST_META_TAG_VIDEO_SIZE_STR)) {
    copy_moved(meta, in, out, move);
  } else {
    copy(meta, in, out);
  }
}

void carry_field_flags(GstBuffer* in, GstBuffer* out, const FrameFormat& input,
                       const FrameFormat& output) {
  const bool merged = merges_fields(input, output);
  if (merged) {
    GST_BUFFER_FLAG_UNSET(out, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
                                   GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  }
  if (GstVideoMeta* to = gst_buffer_get_video_meta(out)) {
    constexpr guint kOfFields = GST_VIDEO_FRAME_FLAG_INTERLACED | GST_VIDEO_FRAME_FLAG_TFF |
                                GST_VIDEO_FRAME_FLAG_RFF | GST_VIDEO_FRAME_FLAG_ONEFIELD;
    const GstVideoMeta* from = gst_buffer_get_video_meta(in);
    to->flags = GstVideoFrameFlags((from != nullptr ? from->flags : 0) & ~(merged ? kOfFields : 0));
  }
}

}  // namespace cudagray
