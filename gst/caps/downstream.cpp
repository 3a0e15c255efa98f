#include "caps/downstream.hpp"

#include <gst/video/video.h>

#include <span>
#include <vector>

namespace cudagray {
namespace {

Ref<GstCaps> any_yuv() {
  guint count = 0;
  const GstVideoFormat* all = gst_video_formats_raw(&count);
  std::vector<GstVideoFormat> formats;
  for (const GstVideoFormat format : std::span(all, count)) {
    if (GST_VIDEO_FORMAT_INFO_IS_YUV(gst_video_format_get_info(format))) {
      formats.push_back(format);
    }
  }
  return Ref<GstCaps>(gst_video_make_raw_caps_with_features(formats.data(), formats.size(),
                                                            gst_caps_features_new_any()));
}

// Those fields of `structure` alone, in any memory.
Ref<GstCaps> part_of(const GstStructure* structure, std::initializer_list<const char*> fields) {
  GstStructure* part = gst_structure_new_empty(gst_structure_get_name(structure));
  for (const char* field : fields) {
    if (const GValue* value = gst_structure_get_value(structure, field)) {
      gst_structure_set_value(part, field, value);
    }
  }
  Ref<GstCaps> caps(gst_caps_new_empty());
  gst_caps_append_structure_full(caps.get(), part, gst_caps_features_new_any());
  return caps;
}

// What a peer does with grey, by its answer to a caps query.
struct Peer {
  explicit Peer(GstPad* pad);

  bool takes_gray = false;
  bool makes_yuv_of_it = false;
  Ref<GstCaps> yuv{gst_caps_new_empty()};     // What it would rather have.
  Ref<GstCaps> ranges{gst_caps_new_empty()};  // Of those.
};

// A converter lists first what it can pass through, and then all that it takes. An element that has
// only an order of preference does not name a format twice.
Peer::Peer(GstPad* pad) {
  const Ref<GstCaps> listed(gst_pad_peer_query_caps(pad, nullptr));
  const Ref<GstCaps> gray(gst_caps_from_string("video/x-raw(ANY), format={GRAY8, GRAY16_LE}"));
  const Ref<GstCaps> all_yuv = any_yuv();
  takes_gray = gst_caps_can_intersect(listed.get(), gray.get());
  for (guint i = 0; i < gst_caps_get_size(listed.get()); ++i) {
    const GstStructure* structure = gst_caps_get_structure(listed.get(), i);
    const Ref<GstCaps> colors = part_of(structure, {"format", "colorimetry"});
    const Ref<GstCaps> formats = part_of(structure, {"format"});
    if (gst_caps_can_intersect(formats.get(), gray.get())) {
      makes_yuv_of_it = gst_caps_can_intersect(formats.get(), yuv.get());
      break;
    }
    if (gst_caps_can_intersect(formats.get(), all_yuv.get())) {
      const Ref<GstCaps> range = part_of(structure, {"colorimetry"});
      gst_caps_append(yuv.get(), gst_caps_intersect(colors.get(), all_yuv.get()));
      gst_caps_append(ranges.get(), gst_caps_intersect(range.get(), all_yuv.get()));
    }
  }
}

// A tee's caps do not show a branch that takes anything, such as an appsink.
gboolean some_branch_keeps_gray(GstPad* pad, gpointer /*unused*/) {
  const Peer peer(pad);
  if (!peer.makes_yuv_of_it) {
    return peer.takes_gray;
  }
  const Ref<GstPad> next(gst_pad_get_peer(pad));
  return next && gst_pad_forward(next.get(), some_branch_keeps_gray, nullptr);
}

}  // namespace

Ref<GstCaps> caps_for_downstream(GstPad* pad, GstCaps* ours) {
  Ref<GstCaps> accepted(gst_pad_peer_query_caps(pad, ours));
  if (const Peer peer(pad); peer.makes_yuv_of_it && !some_branch_keeps_gray(pad, nullptr)) {
    // From our YUV to another, a converter keeps the levels.
    for (GstCaps* wanted : {peer.yuv.get(), peer.ranges.get()}) {
      Ref<GstCaps> left(gst_caps_intersect_full(accepted.get(), wanted, GST_CAPS_INTERSECT_FIRST));
      if (!gst_caps_is_empty(left.get())) {
        return left;
      }
    }
  }
  return accepted;
}

}  // namespace cudagray
