// A pad's flag, size and lock, without GStreamer's macros.
#pragma once

#include <utility>

#include "util/refs.hpp"

namespace cudagray {

inline bool is_flushing(GstPad* pad) {
  GST_OBJECT_LOCK(pad);
  const bool flushing = GST_PAD_IS_FLUSHING(pad);
  GST_OBJECT_UNLOCK(pad);
  return flushing;
}

// The width and height in its caps, or zeros while it has none.
inline std::pair<int, int> current_size(GstPad* pad) {
  std::pair<int, int> size;
  if (const Ref<GstCaps> caps{gst_pad_get_current_caps(pad)}) {
    gst_structure_get(gst_caps_get_structure(caps.get(), 0), "width", G_TYPE_INT, &size.first,
                      "height", G_TYPE_INT, &size.second, nullptr);
  }
  return size;
}

// Keeps other threads' buffers, and their serialized events and queries, out of a sink pad.
class StreamLock {
 public:
  explicit StreamLock(GstPad* pad) : pad_(pad) { GST_PAD_STREAM_LOCK(pad_); }
  ~StreamLock() { GST_PAD_STREAM_UNLOCK(pad_); }
  StreamLock(const StreamLock&) = delete;
  StreamLock& operator=(const StreamLock&) = delete;

 private:
  GstPad* pad_;
};

}  // namespace cudagray
