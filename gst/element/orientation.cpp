#include "element/orientation.hpp"

namespace cudagray {
namespace {

// Null unless they state an orientation.
GstTagList* oriented_tags_in(GstEvent* event) {
  GstTagList* tags = nullptr;
  if (GST_EVENT_TYPE(event) == GST_EVENT_TAG) {
    gst_event_parse_tag(event, &tags);
  }
  return tags != nullptr && gst_tag_list_get_tag_size(tags, GST_TAG_IMAGE_ORIENTATION) > 0
             ? tags
             : nullptr;
}

}  // namespace

void note_orientation(GstEvent* event, Settings& settings) {
  GstVideoOrientationMethod method{};
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
    settings.tagged = {};
  } else if (GstTagList* tags = oriented_tags_in(event);
             tags && gst_video_orientation_from_tag(tags, &method)) {
    settings.tagged.at(gst_tag_list_get_scope(tags)) = method;
  }
}

// To leave the tag out would let an element that merges tags keep the old one.
Ref<GstEvent> with_upright_tag(Ref<GstEvent> event) {
  const GstTagList* tags = oriented_tags_in(event.get());
  if (tags == nullptr) {
    return event;
  }
  GstTagList* upright = gst_tag_list_copy(tags);
  gst_tag_list_add(upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", nullptr);
  Ref<GstEvent> cleared(gst_event_new_tag(upright));
  gst_event_set_seqnum(cleared.get(), gst_event_get_seqnum(event.get()));
  return cleared;
}

void repeat_tags(GstPad* sink, GstPad* src, bool as_upright) {
  for (guint i = 0; Ref<GstEvent> event{gst_pad_get_sticky_event(sink, GST_EVENT_TAG, i)}; ++i) {
    if (oriented_tags_in(event.get()) != nullptr) {
      gst_pad_push_event(
          src, (as_upright ? with_upright_tag(std::move(event)) : std::move(event)).release());
    }
  }
}

}  // namespace cudagray
