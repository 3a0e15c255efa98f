#include "buffer/metas.hpp"

#include <algorithm>
#include <cmath>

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

struct Interval {
  gint64 begin;
  gint64 size;
};

// How positions along one side move: the part `from` of the input's frame fills the output.
struct Mapping {
  Interval from;
  gint64 to;

  [[nodiscard]] bool scales() const { return from.size != to; }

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
      return std::clamp<double>(place, G_MININT, G_MAXINT);
    };
    const auto begin = static_cast<gint64>(std::floor(moved(part.begin)));
    const auto end = static_cast<gint64>(std::ceil(moved(part.begin + part.size)));
    return {begin, part.size > 0 ? end - begin : 0};
  }
};

struct Move {
  Mapping across;
  Mapping down;
  bool crops;

  [[nodiscard]] bool shifts() const { return across.from.begin != 0 || down.from.begin != 0; }
  [[nodiscard]] bool scales() const { return across.scales() || down.scales(); }
};

// GStreamer's own transforms lose the region's parameters, and can crop only from 1.28.
void copy_region(GstMeta* meta, GstBuffer* out, const Move& move) {
  const auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
  const Interval wide{region.x, region.w};
  const Interval tall{region.y, region.h};
  const Interval across = move.across(move.crops ? move.across.clipped(wide) : wide);
  const Interval down = move.down(move.crops ? move.down.clipped(tall) : tall);
  if (move.crops && (across.size == 0 || down.size == 0)) {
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
void copy_overlay(GstMeta* meta, GstBuffer* out, const Move& move) {
  GstVideoOverlayComposition* moved = gst_video_overlay_composition_copy(
      reinterpret_cast<GstVideoOverlayCompositionMeta*>(meta)->overlay);
  for (guint i = 0; i < gst_video_overlay_composition_n_rectangles(moved); ++i) {
    GstVideoOverlayRectangle* rectangle = gst_video_overlay_composition_get_rectangle(moved, i);
    gint x = 0;
    gint y = 0;
    guint width = 0;
    guint height = 0;
    gst_video_overlay_rectangle_get_render_rectangle(rectangle, &x, &y, &width, &height);
    const Interval across = move.across({x, width});
    const Interval down = move.down({y, height});
    gst_video_overlay_rectangle_set_render_rectangle(rectangle, static_cast<gint>(across.begin),
                                                     static_cast<gint>(down.begin), across.size,
                                                     down.size);
  }
  gst_buffer_add_video_overlay_composition_meta(out, moved);
  gst_video_overlay_composition_unref(moved);
}

// By the meta's own transform. One that has none is dropped: the wrong place is worse than none.
void copy_moved(GstMeta* meta, GstBuffer* in, GstBuffer* out, const Move& move,
                GstVideoInfo in_info, GstVideoInfo out_info) {
  const GstVideoRectangle from{
      static_cast<gint>(move.across.from.begin), static_cast<gint>(move.down.from.begin),
      static_cast<gint>(move.across.from.size), static_cast<gint>(move.down.from.size)};
#if GST_CHECK_VERSION(1, 28, 0)
  if (const GstVideoMeta* frame = gst_buffer_get_video_meta(in)) {
    in_info.width = static_cast<gint>(frame->width);
    in_info.height = static_cast<gint>(frame->height);
  }
  const GstVideoRectangle to{0, 0, out_info.width, out_info.height};
  GstVideoMetaTransformMatrix matrix;
  gst_video_meta_transform_matrix_init(&matrix, &in_info, &from, &out_info, &to);
  if (meta->info->transform_func(out, meta, in, gst_video_meta_transform_matrix_get_quark(),
                                 &matrix)) {
    return;
  }
#endif
  if (!move.shifts()) {  // The older transform can only scale.
    in_info.width = from.w;
    in_info.height = from.h;
    GstVideoMetaTransform scale{&in_info, &out_info};
    meta->info->transform_func(out, meta, in, gst_video_meta_transform_scale_get_quark(), &scale);
  }
}

Move move_of(GstBuffer* in, const FrameFormat& input, const FrameFormat& output) {
  std::optional<Crop> crop = applied_crop(in, input);
  crop = crop ? crop : scaled_crop(in, input, output);
  const Crop from = crop.value_or(
      Crop{0, 0, static_cast<guint>(input.info.width), static_cast<guint>(input.info.height)});
  return {{{from.x, from.width}, output.info.width},
          {{from.y, from.height}, output.info.height},
          crop.has_value()};
}

}  // namespace

void carry_meta(GstMeta* meta, GstBuffer* in, GstBuffer* out, const FrameFormat& input,
                const FrameFormat& output) {
  const GType api = meta->info->api;
  const Move move = move_of(in, input, output);
  if ((move.crops && api == GST_VIDEO_CROP_META_API_TYPE) ||
      meta->info->transform_func == nullptr || !depends_on_geometry_alone(api)) {
    return;
  }
  const bool moves = move.shifts() || move.scales();
  if ((move.crops || moves) && api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
    copy_region(meta, out, move);
  } else if (moves && api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE) {
    copy_overlay(meta, out, move);
  } else if (moves && gst_meta_api_type_has_tag(
                          api, g_quark_from_static_string(GST_META_TAG_VIDEO_SIZE_STR))) {
    copy_moved(meta, in, out, move, input.info, output.info);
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
